import { SaxesParser } from 'saxes';
import type { Budget } from '../../../model/budget.ts';
import { Failure } from '../../../model/failure.ts';

export interface XmlElement {
  /** Without its prefix. A fragment that was cut from a file often lacks the declaration, so none is looked up. */
  name: string;
  /** As `lineIn` gives it. */
  line: string;
  attributes: Readonly<Record<string, string>>;
  /** Its own text and CDATA, joined. */
  text: string;
  children: XmlElement[];
}

const MAX_DEPTH = 100;
/** An include in a value makes it as unknown as a placeholder does. */
const INCLUDED_TEXT = `\${XInclude}`;

const DECLARATION = /^\ufeff?\s*<\?xml\s[^<>]*\?>/;
const UNKNOWN_REFERENCE = /&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)/;

/** Completes "on line": the number, and the file unless that is broker.xml. */
export function lineIn(file: string | undefined, line: number): string {
  return file === undefined ? String(line) : `${line} of ${file.slice(-200)}`;
}

/** The file's text may hold passwords, so no error repeats any of it. */
export function invalidAt(line: string, problem: string): Failure {
  return new Failure('INVALID_INPUT', `The XML cannot be read at line ${line}: ${problem}`, { field: 'xml' });
}

export function pastLimit(problem: string): Failure {
  return new Failure('LIMIT_EXCEEDED', `The XML ${problem}.`, { field: 'xml' });
}

interface ParseOptions {
  containers: ReadonlySet<string>;
  /** Each that is kept counts. */
  elements: Budget;
  file: string | undefined;
}

/**
 * The elements at the top of a document or fragment. All of it must be well-formed, but only `containers` keep their
 * children. A DTD is skipped, and nothing is ever fetched or expanded.
 */
export function parseXml(source: string, { containers, elements, file }: ParseOptions): XmlElement[] {
  // A fragment may not have a declaration, and the text is already decoded. Its line breaks stay, for the count.
  const xml = source.replace(DECLARATION, (found) => found.replace(/[^\r\n]+/g, '')).replace(/^\ufeff/, '');
  const parser = new SaxesParser({ fragment: true, xmlns: false });
  const roots: XmlElement[] = [];
  const open: { element: XmlElement; keepsChildren: boolean }[] = [];
  const here = (): string => lineIn(file, parser.line);
  const lineAt = (position: number): string => lineIn(file, xml.slice(0, position).split(/\r\n?|\n/).length);
  let tagLine = here();
  let closedLine = here();
  /** Where the piece that is being read began. */
  let mark = 0;
  const advance = (): void => {
    mark = parser.position;
  };

  function addText(text: string): void {
    const parent = open.at(-1);
    if (parent) parent.element.text += text;
    else if (text.trim()) {
      throw invalidAt(lineAt(mark + xml.slice(mark).search(/[^\s>]/)), 'there is text outside any element.');
    }
    advance();
  }

  function explain(message: string): Failure {
    // The parser reads on to the next `;`, which may be many lines further down.
    const piece = xml.slice(mark, parser.position);
    const ampersand = /^<?[!?]/.test(piece) ? -1 : piece.search(UNKNOWN_REFERENCE);
    if (ampersand >= 0) {
      const problem = 'an `&` starts no built-in reference. Write it as `&amp;`; entities of a DTD are never resolved.';
      return invalidAt(lineAt(mark + ampersand), problem);
    }
    // What follows a colon in the parser's words is a piece of the file.
    const [, words = ''] = /^\d+:\d+: ([^:]*?)\.?(?::|$)/.exec(message) ?? [];
    if (words === 'unexpected close tag') {
      return invalidAt(here(), `the closing tag is not that of the element opened on line ${closedLine}.`);
    }
    if (words !== 'unclosed tag') return invalidAt(here(), `${words}.`);
    return invalidAt(here(), `it ends inside the element opened on line ${open.at(-1)?.element.line}.`);
  }

  parser.on('error', ({ message }) => {
    if (roots.length > 0 || !message.includes('inappropriately located doctype')) throw explain(message);
  });
  parser.on('opentagstart', () => {
    // The parser has read one character past the name, which may be a line break.
    tagLine = lineIn(file, parser.column === 0 ? parser.line - 1 : parser.line);
  });
  parser.on('opentag', (tag) => {
    if (open.length >= MAX_DEPTH) throw pastLimit(`nests more than ${MAX_DEPTH} elements deep at line ${tagLine}`);
    const name = tag.name.slice(tag.name.indexOf(':') + 1);
    const element = { name, line: tagLine, attributes: tag.attributes, text: '', children: [] };
    const parent = open.at(-1);
    const isKept = parent?.keepsChildren ?? true;
    if (isKept) elements.spend(1);
    else if (parent && name === 'include') parent.element.text += INCLUDED_TEXT;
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
