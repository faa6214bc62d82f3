import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { z } from 'zod';
import { StartupError } from '../model/failure.ts';
import type { Config } from './config.ts';
import { findConflicts } from './conflicts.ts';
import { readDocument } from './document.ts';
import { type Environment, substitute } from './environment.ts';
import { formatPath, type Problem, reportProblems, unknownKey, valueAt } from './problems.ts';
import { configSchema } from './schema.ts';
import { whyUnreadable } from './values.ts';

/** Reads a YAML or JSON file. A StartupError lists all its problems, each with line and key. */
export async function loadConfig(
  file: string,
  environment: Environment,
  amend = (given: unknown): unknown => given,
): Promise<Config> {
  const bytes = await readFile(file).catch((error) => {
    throw new StartupError(`Cannot read the configuration file ${file}: ${whyUnreadable(error)}.`, { cause: error });
  });
  const document = readDocument(bytes);
  if ('problems' in document) throw reportProblems(document.problems, file);

  const { value, problems: unresolved } = substitute(amend(document.value), environment);
  const { config, problems: invalid } = validate(value, dirname(resolve(file)));
  // A value whose variable is missing is not also wrong.
  const unresolvedKeys = new Set(unresolved.map(({ path }) => formatPath(path)));
  const problems = [...unresolved, ...invalid.filter(({ path }) => !unresolvedKeys.has(formatPath(path)))];
  if (config && problems.length === 0) {
    const lines = config.views.list.map((view, index) =>
      Object.fromEntries(Object.keys(view).map((key) => [key, `${file}:${document.lineOf(['views', index, key])}`])),
    );
    return { ...config, views: { ...config.views, lines } };
  }
  throw reportProblems(
    problems.map((problem) => ({ ...problem, line: document.lineOf(problem.path) })),
    file,
  );
}

/** Of the file's keys it reads only `views`, so the variables of the others need not be set. */
export async function loadViews(file: string, environment: Environment): Promise<Config['views']> {
  return (await loadConfig(file, environment, (given) => ({ brokers: [], views: valueAt(given, ['views']) }))).views;
}

/** Validates an object in the file's shape. Nothing is substituted, and paths resolve against the working directory. */
export function parseConfig(value: unknown): Config {
  const { config, problems } = validate(value, process.cwd());
  if (config && problems.length === 0) return config;
  throw reportProblems(problems);
}

function validate(input: unknown, directory: string): { config: Config | undefined; problems: Problem[] } {
  const { data, error } = configSchema(directory).safeParse(input ?? {});
  const problems = (error?.issues ?? []).flatMap((issue) => problemsOf(issue, input));
  return { config: data, problems: [...problems, ...findConflicts(input)] };
}

function problemsOf(issue: z.core.$ZodIssue, input: unknown): Problem[] {
  const { path, message } = issue;
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => unknownKey([...path, key], valueAt(input, [...path, key]), message.split(', ')));
  }
  const given = valueAt(input, path);
  const state = given === undefined ? 'missing; ' : given === null || given === '' ? 'empty; ' : '';
  return [{ path, message: `${state}${message}.` }];
}
