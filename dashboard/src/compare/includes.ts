import { SaxesParser } from 'saxes';

export interface Include {
  href: string;
  line: number;
  /** The attribute that keeps it from being followed. */
  obstacle: string | undefined;
  /** The includes in its fallback; null without one. */
  fallback: Include[] | null;
}

/** An include anywhere else, as among the acceptors, holds nothing that is compared. So it is not sent. */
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

const INSTANCE = /^\$\{\s*artemis\.instance(\.etc)?(?:\.uri)?\s*(?::[^}]*)?\}[/\\]*/;

export function joined(...parts: string[]): string {
  const words: string[] = [];
  for (const word of parts.join('/').split('/')) {
    if (word === '..' && words.length > 0 && words.at(-1) !== '..') words.pop();
    else if (word && word !== '.') words.push(word);
  }
  return words.join('/');
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Where an `href` leads in a folder, the likeliest first, as for `tapline drift`. `etc` is the directory of broker.xml. */
export function placesOf(href: string, etc: string, including: string | null): string[] {
  const inInstance = (path: string): string[] => [
    joined(etc, path.replace(/^(?:\.\/)?etc\//, '')),
    joined(etc, '..', path),
  ];
  const local = href.replace(/^file:(?:\/\/(?:localhost(?=\/))?)?(?:\/(?=\$\{))?/i, '');
  const [instance = '', isEtc] = INSTANCE.exec(local) ?? [];
  const filled = local
    .slice(instance.length)
    .replace(/\$\{[^:}]*:([^}]*)\}/g, (_, otherwise: string) => otherwise.trim());
  const path = percentDecoded(filled).replaceAll('\\', '/');
  if (instance) return isEtc ? [joined(etc, path)] : inInstance(path).slice(/^(?:\.\/)?etc\//.test(path) ? 0 : 1);
  if (!/^(?:\/|[a-z]:\/|\$\{)/i.test(path))
    return including === null ? [joined(etc, path), ...inInstance(path)] : [joined(including, '..', path)];
  const words = path.split('/').filter(Boolean);
  return words.map((_, index) => joined(etc, ...words.slice(index)));
}
