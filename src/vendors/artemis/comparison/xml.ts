import { SaxesParser } from 'saxes';
import { Failure } from '../../../model/failure.ts';
import { FILE_TOO_LARGE, MAX_FILE_BYTES } from '../../../model/input.ts';

export interface XmlElement {
  /** Without its prefix. A fragment that was cut from a file often lacks the declaration, so none is looked up. */
  name: string;
  line: number;
  attributes: Readonly<Record<string, string>>;
  /** Its own text and CDATA, joined. */
  text: string;
  children: XmlElement[];
}

const MAX_DEPTH = 100;
const MAX_KEPT_ELEMENTS = 500_000;

const DECLARATION = /^\ufeff?\s*<\?xml\s[^<>]*\?>/;
const UNKNOWN_REFERENCE = /&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)/;

/** The file's text may hold passwords, so no error repeats any of it. */
export function invalidAt(line: number, problem: string): Failure {
  return new Failure('INVALID_INPUT', `The XML cannot be read at line ${line}: ${problem}`, { field: 'xml' });
}

export function pastLimit(problem: string): Failure {
  return new Failure('LIMIT_EXCEEDED', `The XML ${problem}.`, { field: 'xml' });
}

function lineAt(xml: string, position: number): number {
  return xml.slice(0, position).split(/\r\n?|\n/).length;
}

/**
 * The elements at the top of a document or fragment. All of it must be well-formed, but only `containers` keep their
 * children. A DTD is skipped, and nothing is ever fetched or expanded.
 */
export function parseXml(source: string, containers: ReadonlySet<string>): XmlElement[] {
  if (Buffer.byteLength(source) > MAX_FILE_BYTES) throw new Failure('LIMIT_EXCEEDED', FILE_TOO_LARGE, { field: 'xml' });
  // A fragment may not have a declaration, and the text is already decoded. Its line breaks stay, for the count.
  const xml = source.replace(DECLARATION, (found) => found.replace(/[^\r\n]+/g, '')).replace(/^\ufeff/, '');
  const parser = new SaxesParser({ fragment: true, xmlns: false });
  const roots: XmlElement[] = [];
  const open: { element: XmlElement; keepsChildren: boolean }[] = [];
  let kept = 0;
  let tagLine = 1;
  let closedLine = 1;
  /** Where the piece that is being read began. */
  let mark = 0;
  const advance = (): void => {
    mark = parser.position;
  };

  function addText(text: string): void {
    const parent = open.at(-1);
    if (parent) parent.element.text += text;
    else if (text.trim()) {
      throw invalidAt(lineAt(xml, mark + xml.slice(mark).search(/[^\s>]/)), 'there is text outside any element.');
    }
    advance();
  }

  function explain(message: string): Failure {
    // The parser reads on to the next `;`, which may be many lines further down.
    const piece = xml.slice(mark, parser.position);
    const ampersand = /^<?[!?]/.test(piece) ? -1 : piece.search(UNKNOWN_REFERENCE);
    if (ampersand >= 0) {
      const problem = 'an `&` starts no built-in reference. Write it as `&amp;`; entities of a DTD are never resolved.';
      return invalidAt(lineAt(xml, mark + ampersand), problem);
    }
    // What follows a colon in the parser's words is a piece of the file.
    const [, words = ''] = /^\d+:\d+: ([^:]*?)\.?(?::|$)/.exec(message) ?? [];
    if (words === 'unexpected close tag') {
      return invalidAt(parser.line, `the closing tag is not that of the element opened on line ${closedLine}.`);
    }
    if (words !== 'unclosed tag') return invalidAt(parser.line, `${words}.`);
    return invalidAt(parser.line, `it ends inside the element opened on line ${open.at(-1)?.element.line}.`);
  }

  parser.on('error', ({ message }) => {
    if (roots.length > 0 || !message.includes('inappropriately located doctype')) throw explain(message);
  });
  parser.on('opentagstart', () => {
    // The parser has read one character past the name, which may be a line break.
    tagLine = parser.column === 0 ? parser.line - 1 : parser.line;
  });
  parser.on('opentag', (tag) => {
    if (open.length >= MAX_DEPTH) throw pastLimit(`nests more than ${MAX_DEPTH} elements deep at line ${tagLine}`);
    const name = tag.name.slice(tag.name.indexOf(':') + 1);
    const element = { name, line: tagLine, attributes: tag.attributes, text: '', children: [] };
    const parent = open.at(-1);
    const isKept = parent?.keepsChildren ?? true;
    if (isKept && ++kept > MAX_KEPT_ELEMENTS) throw pastLimit('has more than 500,000 elements to compare');
    if (isKept) (parent?.element.children ?? roots).push(element);
    open.push({ element, keepsChildren: isKept && containers.has(name) });
    advance();
  });
  parser.on('closetag', () => {
    closedLine = open.pop()?.element.line ?? closedLine;
    advance();
  });
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('comment', advance);
  parser.on('doctype', advance);
  parser.on('processinginstruction', advance);
  parser.write(xml).close();
  return roots;
}

export function childNamed(element: XmlElement, name: string): XmlElement | undefined {
  return element.children.find((child) => child.name === name);
}

export function requiredAttribute(element: XmlElement, name: string): string {
  const value = element.attributes[name];
  if (value === undefined) throw invalidAt(element.line, `<${element.name}> lacks the attribute \`${name}\`.`);
  return value;
}
