import { Budget } from '../../../model/budget.ts';
import { Failure } from '../../../model/failure.ts';
import { FILE_TOO_LARGE, MAX_FILE_BYTES, MAX_INCLUDES, type Maybe } from '../../../model/input.ts';
import { childNamed, invalidAt, parseXml, pastLimit, type XmlElement } from './xml.ts';

/** What an `<xi:include>` stands for. The caller sends it: nothing here opens what a file names. */
export interface IncludedFile {
  href: string;
  /** The name of the file that has the include; none for broker.xml. */
  from?: Maybe<string>;
  /** By default the `href`. */
  name?: Maybe<string>;
  /** None if the file is known not to exist. */
  xml?: Maybe<string>;
}

const MAX_NESTING = 20;

/** As `parseXml`, with each include replaced by its file or fallback. One that cannot be stays in place. */
export function parseWithIncludes(
  xml: string,
  included: readonly IncludedFile[],
  containers: ReadonlySet<string>,
): XmlElement[] {
  const files = new Map(included.map((file) => [JSON.stringify([file.from ?? null, file.href]), file]));
  const kept = new Set([...containers, 'include', 'fallback']);
  // A file counts each time it is included, or a few small ones could stand for any amount.
  const bytes = new Budget(MAX_FILE_BYTES, new Failure('LIMIT_EXCEEDED', FILE_TOO_LARGE, { field: 'xml' }));
  const inclusions = new Budget(MAX_INCLUDES, pastLimit(`has more than ${MAX_INCLUDES} XIncludes`));
  const elements = new Budget(500_000, pastLimit('has more than 500,000 elements to compare'));

  /** `chain` names the included files that lead here. */
  function parse(text: string, chain: readonly string[]): XmlElement[] {
    bytes.spend(Buffer.byteLength(text));
    return parseXml(text, { containers: kept, elements, file: chain.at(-1) });
  }

  function follow(include: XmlElement, chain: readonly string[]): XmlElement[] {
    const { href, xpointer, parse: mode = 'xml' } = include.attributes;
    const file = files.get(JSON.stringify([chain.at(-1) ?? null, href]));
    if (!file || xpointer !== undefined || mode !== 'xml') return [include];
    inclusions.spend(1);
    if (typeof file.xml !== 'string') {
      const fallback = childNamed(include, 'fallback');
      return fallback ? expand(fallback.children, chain) : [include];
    }
    const name = file.name ?? file.href;
    if (chain.includes(name)) throw invalidAt(include.line, 'the XInclude leads back to a file that includes it.');
    if (chain.length >= MAX_NESTING) throw pastLimit(`nests XIncludes more than ${MAX_NESTING} deep`);
    const roots = parse(file.xml, [...chain, name]);
    if (roots.length !== 1) {
      throw invalidAt(include.line, `an included file must have one root element, and this one has ${roots.length}.`);
    }
    return expand(roots, [...chain, name]);
  }

  function expand(siblings: readonly XmlElement[], chain: readonly string[]): XmlElement[] {
    return siblings.flatMap((element) =>
      element.name === 'include' ? follow(element, chain) : { ...element, children: expand(element.children, chain) },
    );
  }

  return expand(parse(xml, []), []);
}
