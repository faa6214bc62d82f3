import { readFileSync } from 'node:fs';

const PAGE = readFileSync(new URL('../../docs/clients.md', import.meta.url), 'utf8');

export const BLOCKS = [...PAGE.matchAll(/^```(\w+)\n(.*?)^```$/gms)].map(([, language, code]) => ({ language, code }));

/** The one code block of docs/clients.md that starts so. */
export function block(start: string): string {
  const found = BLOCKS.filter(({ code }) => code.startsWith(start));
  if (found.length !== 1)
    throw new Error(`docs/clients.md has ${found.length} code blocks that start with "${start}".`);
  return found[0].code;
}

/** The TypeScript blocks, each named by its first line. */
export const FILES = BLOCKS.filter(({ language }) => language === 'ts').map(({ code }) => ({
  path: /^\/\/ (\S+)\n/.exec(code)[1],
  code,
}));

/** What the page says to install, without versions. */
export const PACKAGES = block('npm install')
  .split(/\s+/)
  .filter((word) => !['npm', 'install', '-D', ''].includes(word))
  .map((word) => word.replace(/@\d+$/, ''));
