import { realpath } from 'node:fs/promises';
import { readDocument } from '../config/document.ts';
import { substitute } from '../config/environment.ts';
import { formatPath, type Path, type Problem, problemLines } from '../config/problems.ts';
import { FILE_TOO_LARGE, MAX_FILE_BYTES } from '../model/input.ts';
import { readUpTo } from './read-file.ts';
import { typedValues } from './resource-values.ts';
import { CommandError, printError } from './terminal.ts';

export type Lists = Record<string, ({ broker?: string } & Record<string, unknown>)[]>;

export interface ResourceFile {
  name: string;
  lists: Lists;
  /** Null for standard input that names none. */
  set: string | null;
  /** Those that its entries are on. */
  brokers: string[];
  lineOf(path: Path): number;
}

export interface FileOptions {
  file: string;
  broker?: string;
  set?: string;
}

export function refuseFile(name: string, problems: readonly Problem[]): CommandError {
  printError(...problemLines(problems, name));
  return new CommandError(`${name} has mistakes, so nothing was changed.`);
}

/** Gives every entry the broker of `--broker`, which must not merge what the file keeps apart. */
function placeOn(lists: Lists, broker: string | undefined): Problem[] {
  const problems: Problem[] = [];
  let first: string | undefined;
  for (const [list, entries] of Object.entries(lists)) {
    for (const [index, entry] of entries.entries()) {
      const path = [list, index, 'broker'];
      first ??= entry.broker;
      if (broker === undefined) {
        if (entry.broker === undefined) problems.push({ path, message: 'missing. Name one, or give --broker.' });
      } else if ((entry.broker ?? first) === first) entry.broker = broker;
      else problems.push({ path, message: 'the file names several brokers, and --broker can stand for only one.' });
    }
  }
  return problems;
}

/** Reads YAML or JSON, and reports all its mistakes at once, each with its line. */
export async function readResourceFile({ file, broker, set }: FileOptions): Promise<ResourceFile> {
  const name = file === '-' ? 'standard input' : file;
  const bytes = await readUpTo(file, MAX_FILE_BYTES);
  if (!bytes) throw new CommandError(`${name}: ${FILE_TOO_LARGE}`);
  const document = readDocument(bytes);
  if ('problems' in document) throw refuseFile(name, document.problems);
  const { lineOf } = document;
  const refuse = (problems: Problem[]): CommandError =>
    refuseFile(
      name,
      problems.map((problem) => ({ ...problem, line: lineOf(problem.path) })),
    );

  const substituted = substitute(document.value, process.env);
  const { value, problems } = typedValues(substituted.value, document.isQuoted);
  // A value whose variable is missing is not also wrong.
  const unresolved = new Set(substituted.problems.map(({ path }) => formatPath(path)));
  const mistakes = [...substituted.problems, ...problems.filter(({ path }) => !unresolved.has(formatPath(path)))];
  if (mistakes.length > 0) throw refuse(mistakes);

  const { $schema: _, set: ownSet, ...lists } = value as Lists & { set?: string };
  const misplaced = placeOn(lists, broker);
  if (misplaced.length > 0) throw refuse(misplaced);
  const brokers = Object.values(lists).flatMap((entries) => entries.map((entry) => entry.broker as string));
  return {
    ...{ name, lists, lineOf, brokers: [...new Set(brokers)] },
    // Two files may share a name, but hardly a path. A file that has moved then prunes nothing.
    set: set || ownSet || (file === '-' ? null : `file:${await realpath(file)}`),
  };
}
