// Finds the XIncludes of a broker.xml. The dashboard bundles this too, so it uses nothing of Node's.
import { SaxesParser } from 'saxes';

export interface Include {
  href: string;
  line: number;
  /** The attribute that keeps it from being followed. */
  obstacle: string | undefined;
  /** The includes in its fallback; null without one. */
  fallback: Include[] | null;
}

/** An include anywhere else, as among the acceptors, holds nothing that is compared. So it is not read. */
const COMPARED = /^(?:configuration|core|diverts?|transformer|(?:address|security)-settings?|wildcard-addresses)$/;

export function includesIn(xml: string): Include[] {
  const found: Include[] = [];
  const open: { into: Include[] | null; include?: Include; hasBase: boolean }[] = [{ into: found, hasBase: false }];
  const parser = new SaxesParser({ fragment: true, xmlns: false });
  // The gateway says what is wrong with a file.
  parser.on('error', () => undefined);
  parser.on('closetag', () => open.pop());
  parser.on('opentag', ({ name: qualified, attributes }) => {
    const name = qualified.slice(qualified.indexOf(':') + 1);
    const parent = open.at(-1);
    const hasBase = parent?.hasBase || 'xml:base' in attributes;
    if (name === 'include') {
      const { href = '', parse = 'xml' } = attributes;
      const obstacles = { 'xml:base': hasBase, xpointer: 'xpointer' in attributes, parse: parse !== 'xml' };
      const [obstacle] = Object.entries(obstacles).find(([, holds]) => holds) ?? [];
      const include = { href, line: parser.line, obstacle, fallback: null };
      parent?.into?.push(include);
      open.push({ into: null, include, hasBase });
    } else if (name === 'fallback' && parent?.include) {
      parent.include.fallback = [];
      open.push({ into: parent.include.fallback, hasBase });
    } else open.push({ into: COMPARED.test(name) ? (parent?.into ?? null) : null, hasBase });
  });
  parser.write(xml).close();
  return found;
}
