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
