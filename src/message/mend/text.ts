import { SaxesParser } from 'saxes';
import { parseJson } from '../decode/json.ts';
import { localName } from '../decode/xml.ts';
import { ANY_ELEMENT, type Step } from '../json-path.ts';
import { childrenAt, endOfValue, skipSpace, XML_TEXT } from '../json-scan.ts';
import { lacksPath, Unmendable } from './edits.ts';

// Both replace stretches of the text, so every other character stays as its producer wrote it.

type Splice = [start: number, end: number, text: string];

function spliced(text: string, splices: readonly Splice[]): string {
  if (splices.length === 0) throw lacksPath();
  const sorted = splices.toSorted(([a], [b]) => a - b);
  const parts = sorted.map(([start, , added], index) => text.slice(sorted[index - 1]?.[1] ?? 0, start) + added);
  return parts.join('') + text.slice(sorted.at(-1)?.[1]);
}

/** The last step may be a key that its object lacks. */
export function setInJson(text: string, steps: readonly Step[], json: string): string {
  function splicesAt(start: number, [step, ...rest]: readonly Step[]): Splice[] {
    if (step === undefined) return [[start, endOfValue(text, start), json]];
    const children = childrenAt(text, start, step);
    if (children.length > 0 || rest.length > 0 || step === ANY_ELEMENT || text[start] !== '{')
      return children.flatMap((child) => splicesAt(child, rest));
    const end = endOfValue(text, start) - 1;
    return [[end, end, `${skipSpace(text, start + 1) === end ? '' : ','}${JSON.stringify(step)}:${json}`]];
  }
  return spliced(text, splicesAt(skipSpace(text, 0), steps));
}

interface Element {
  /** What is left of the path, if this element is on it. */
  rest: readonly Step[] | null;
  contentAt: number;
  counts: Map<string, number>;
}

const ATTRIBUTE = /([^\s=]+)\s*=\s*("[^"]*"|'[^']*')/dg;

/** Sets the text of elements, or attributes. A name without an index means each element that has it. */
export function setInXml(text: string, steps: readonly Step[], json: string): string {
  const value = parseJson(json);
  if (typeof value === 'object') throw new Unmendable('XML takes only text, a number, true or false');
  // As references, they need no room in the document's charset.
  const escaped = String(value).replace(/[^ !#-%(-;=?-~]/gu, (each) => `&#${each.codePointAt(0)};`);
  const [parser, offset] = [new SaxesParser(), text.length - text.trimStart().length];
  const open: Element[] = [{ rest: steps, contentAt: 0, counts: new Map() }];
  const splices: Splice[] = [];
  parser.on('opentag', ({ name }) => {
    const [{ rest: wanted, counts }, local] = [open.at(-1) as Element, localName(name)];
    const index = counts.get(local) ?? 0;
    counts.set(local, index + 1);
    const [first, second] = wanted ?? [];
    const isIndexed = second === ANY_ELEMENT || /^\d+$/.test(second ?? '');
    const isOnPath = first === local && (!isIndexed || second === ANY_ELEMENT || Number(second) === index);
    const rest = (isOnPath && wanted?.slice(isIndexed ? 2 : 1).filter((step) => step !== XML_TEXT)) || null;
    const contentAt = parser.position + offset;
    open.push({ rest, contentAt, counts: new Map() });
    const tagAt = text.lastIndexOf('<', contentAt - 1);
    for (const match of rest?.length === 1 ? text.slice(tagAt, contentAt).matchAll(ATTRIBUTE) : []) {
      const [start, end] = match.indices?.[2] ?? [0, 0];
      const key = match[1] as string;
      if (localName(key) === rest?.[0] && !key.startsWith('xmlns'))
        splices.push([tagAt + start + 1, tagAt + end - 1, escaped]);
    }
  });
  parser.on('closetag', ({ name, isSelfClosing }) => {
    const { rest, contentAt, counts } = open.pop() as Element;
    if (rest?.length !== 0) return;
    if (counts.size > 0) throw new Unmendable('an element to be set has elements in it');
    if (isSelfClosing) splices.push([contentAt - 2, contentAt, `>${escaped}</${name}>`]);
    else splices.push([contentAt, text.lastIndexOf('</', parser.position + offset - 1), escaped]);
  });
  parser.write(text.slice(offset)).close();
  return spliced(text, splices);
}
