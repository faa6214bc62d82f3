import type { Path, Problem } from './problems.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g;

/** Replaces `${NAME}` inside parsed values, once, so that no variable can add a key or refer to another. */
export function substitute(input: unknown, environment: Environment): { value: unknown; problems: Problem[] } {
  const problems: Problem[] = [];

  function replaceIn(text: string, path: Path): string {
    return text.replace(REFERENCE, (reference, name: string | undefined) => {
      if (reference === '$${') return '${';
      const value = name !== undefined && Object.hasOwn(environment, name) ? environment[name] : undefined;
      if (value !== undefined) return value;
      const message = name
        ? `the environment variable ${name} is not set.`
        : `expected a variable's name and "}" after "\${". For the characters themselves, write "$\${".`;
      problems.push({ path, message });
      return reference;
    });
  }

  function walk(value: unknown, path: Path): unknown {
    if (typeof value === 'string') return replaceIn(value, path);
    if (Array.isArray(value)) return value.map((item, index) => walk(item, [...path, index]));
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, walk(item, [...path, key])]));
  }

  return { value: walk(input, []), problems };
}
