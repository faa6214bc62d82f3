import { getBOMEncoding } from '@exodus/bytes/encoding.js';
import { SaxesParser } from 'saxes';
import { XML_TEXT } from '../json-scan.ts';
import { checkDepth, Undecodable } from './limits.ts';
import type { Tree } from './tree.ts';

interface Element {
  /** Attributes and children, by name. */
  members: Map<string, unknown[]>;
  text: string;
}

/** Producers choose prefixes as they like, so a path cannot rely on one. */
export const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

function add({ members }: Element, name: string, value: unknown): void {
  const values = members.get(name) ?? [];
  members.set(name, values);
  values.push(value);
}

function jsonOf(element: Element): unknown {
  if (element.members.size === 0) return element.text;
  if (element.text.trim()) add(element, XML_TEXT, element.text);
  return Object.fromEntries([...element.members].map(([name, all]) => [name, all.length > 1 ? all : all[0]]));
}

/** The encoding that a document states, by its first bytes or its declaration. */
export function declaredEncoding(bytes: Buffer): string | undefined {
  const marked = getBOMEncoding(bytes) ?? (bytes[0] === 0 || bytes[1] === 0 ? 'utf-16' : undefined);
  const label = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']*)/.exec(bytes.toString('latin1', 0, 256))?.[1];
  // Whoever could read the declaration as ASCII is not reading UTF-16.
  return marked ?? label?.replace(/^utf-?16.*/i, 'utf-8');
}

/** An element is its text, or else an object of its attributes and children. A name that repeats is a list. */
export function readXml(text: string, tree: Tree): unknown {
  const parser = new SaxesParser();
  const open: Element[] = [{ members: new Map(), text: '' }];
  const current = (): Element => open.at(-1) as Element;
  parser.on('doctype', (doctype) => {
    if (doctype.includes('<!ENTITY')) throw new Undecodable('XML_ENTITIES', 'The XML declares entities.');
  });
  for (const dropped of ['comment', 'processinginstruction'] as const) parser.on(dropped, () => tree.leaveOut());
  parser.on('attribute', () => tree.count(1));
  parser.on('opentag', ({ attributes }) => {
    tree.count(1);
    checkDepth(open.push({ members: new Map(), text: '' }) - 1);
    for (const [name, value] of Object.entries(attributes)) {
      if (!/^xmlns(?::|$)/.test(name)) add(current(), localName(name), value);
    }
  });
  const addText = (part: string): void => {
    current().text += part;
  };
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', ({ name }) => {
    const json = jsonOf(open.pop() as Element);
    add(current(), localName(name), json);
  });
  parser.write(text.trimStart()).close();
  return jsonOf(current());
}
