import { distance } from 'fastest-levenshtein';
import { StartupError } from '../model/failure.ts';

export type Path = readonly PropertyKey[];

/** One thing wrong with a configuration. Its message never quotes a value, because any value may be a secret. */
export interface Problem {
  path: Path;
  message: string;
  line?: number | undefined;
  /** The last key of the path may be a piece of a value, so it is not shown. */
  isKeyHidden?: boolean;
}

export function problemLines(problems: readonly Problem[], file?: string): string[] {
  const lines = problems
    .toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0))
    .map(({ path, message, line, isKeyHidden }) => {
      const place = line === undefined ? file : `${file}:${line}`;
      return `  ${[place, formatPath(isKeyHidden ? path.slice(0, -1) : path), message].filter(Boolean).join(': ')}`;
    });
  return [...new Set(lines)];
}

export function reportProblems(problems: readonly Problem[], file?: string): StartupError {
  const distinct = problemLines(problems, file);
  const count = distinct.length === 1 ? 'a problem' : `${distinct.length} problems`;
  return new StartupError([`The configuration has ${count}:`, ...distinct].join('\n'));
}

export function formatPath(path: Path): string {
  return path
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key).replace(/[^\w-]/g, '?')}`))
    .join('')
    .replace(/^\./, '');
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | null | undefined)?.[key], root);
}

export function unknownKey(path: Path, value: unknown, known: readonly string[]): Problem {
  const key = String(path.at(-1));
  const isWord = /^[\w-]{1,40}$/.test(key);
  const nearest = nearestKey(key, known);
  // In `{ token: ab,cd }` and `{ token:abcd }`, YAML finds a key without a value that is part of the secret.
  if (!isWord || (value === null && nearest === undefined)) {
    const hint = 'Look for a missing space after a colon, or a value with a comma that needs quotes.';
    return { path, isKeyHidden: true, message: `unknown key. ${hint} The keys here are ${known.join(', ')}.` };
  }
  const hint = nearest ? `Did you mean ${nearest}?` : `The keys here are ${known.join(', ')}.`;
  return { path, message: `unknown key. ${hint}` };
}

function nearestKey(key: string, known: readonly string[]): string | undefined {
  const given = key.toLowerCase().replace(/[-_]/g, '');
  const ranked = known
    .map((name) => ({ name, lower: name.toLowerCase() }))
    .map(({ name, lower }) => ({ name, lower, edits: distance(given.slice(0, 40), lower) }))
    .sort((a, b) => a.edits - b.edits);
  return ranked.find(
    ({ lower, edits }) =>
      edits <= Math.max(2, lower.length / 3) ||
      (given.length >= 3 && (lower.includes(given) || given.startsWith(lower))),
  )?.name;
}
