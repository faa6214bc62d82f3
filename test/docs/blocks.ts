import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const ROOT = join(import.meta.dirname, '../..');

export const PAGES = ['README.md', 'CONTRIBUTING.md'].concat(
  readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
);

export const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

/** A page's fenced blocks. `kind` is whatever follows the opening fence. */
export function blocksOf(page: string) {
  const text = read(page);
  return [...text.matchAll(/^ *(```|~~~)([^\n]*)\n(.*?)^ *\1$/gms)].map(({ 2: kind, 3: code, index }) => ({
    page,
    line: text.slice(0, index).split('\n').length,
    kind,
    code,
  }));
}

/** A page that a test follows as its reader would. */
export function runnablePage(page: string) {
  const blocks = blocksOf(page);

  /** The one block that starts so. */
  function block(start: string): string {
    const found = blocks.filter(({ code }) => code.startsWith(start));
    if (found.length !== 1) throw new Error(`${page} has ${found.length} code blocks that start with "${start}".`);
    return found[0].code;
  }

  return {
    block,
    codes: blocks.map(({ code }) => code),
    /** The programs, each named by its first line. */
    files: blocks
      .filter(({ kind }) => ['ts', 'js'].includes(kind))
      .map(({ code }) => ({ path: /^\/\/ (\S+)\n/.exec(code)[1], code })),
    /** What the page says to install, without versions. */
    packages: block('npm install')
      .split(/\s+/)
      .filter((word) => !['npm', 'install', '-D', ''].includes(word))
      .map((word) => word.replace(/@\d+$/, '')),
  };
}

export const TUTORIAL = 'docs/tutorial.md';
export const RECIPES = 'docs/guides/clients.md';
