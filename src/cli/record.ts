import { type FileHandle, open } from 'node:fs/promises';
import { InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../model/duration.ts';
import { messageOf } from '../model/failure.ts';
import { counted } from '../model/plural.ts';
import { pause } from '../model/waiting.ts';
import { gatewayCommand } from './client.ts';
import { type Output, runTail, type TailOptions, withStartOptions } from './tail.ts';
import { JSON_LINES } from './tail-format.ts';
import { EXIT, type ExitStatus, exitSoon, printable, printJson, stopOn, textOutput } from './terminal.ts';
import { cannotWrite, destinationOf, writePrivately } from './write-file.ts';

interface Options extends TailOptions {
  out: string;
  for?: number;
  json?: boolean;
}

function parseTime(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

async function runRecord(tap: string, options: Options): Promise<ExitStatus> {
  const [path, stop] = [await destinationOf(options.out), stopOn('SIGINT', 'SIGTERM')];
  const counts = { message: 0, gap: 0 };
  let file: FileHandle | undefined;
  let writing: Promise<unknown> = Promise.resolve();
  let failure: unknown;
  // Only once there is something to write, so that a wrong call leaves an old recording alone.
  async function opened(): Promise<FileHandle> {
    if (!file) await writePrivately(path, Buffer.alloc(0));
    file ??= await open(path, 'a');
    return file;
  }
  const write: Output['write'] = async (lines, kind) => {
    if (stop.signal.aborted) return false;
    writing = opened()
      .then((each) => each.appendFile(lines.map((line) => `${printable(line)}\n`).join('')))
      .then(
        () => counts[kind]++,
        (error: unknown) => (failure = error),
      );
    await writing;
    return !failure;
  };
  if (options.for !== undefined) void pause(options.for, stop.signal).then(() => stop.abort());
  await runTail(tap, options, { format: JSON_LINES, write }, stop.signal).finally(() => stop.abort());
  try {
    await writing;
    if (failure) throw failure;
    await (await opened()).sync();
  } catch (error) {
    throw cannotWrite(options.out, error);
  } finally {
    await file?.close();
  }
  if (options.json) printJson({ messages: counts.message, gaps: counts.gap });
  const gaps = counts.gap > 0 ? `, with ${counted(counts.gap, 'gap')} where messages are missing` : '';
  textOutput(options.json)(`Recorded ${counted(counts.message, 'message')} in ${options.out}${gaps}.`);
  return counts.gap > 0 ? EXIT.failed : EXIT.done;
}

export const record = withStartOptions(gatewayCommand('record'))
  .description("write a tap's messages and gaps to a file of JSON Lines, until Ctrl-C or a limit")
  .requiredOption('-o, --out <file>', 'the file')
  .option('--for <duration>', 'end after this time, as in 90s or 10m', parseTime)
  .addOption(
    new Option('--until-now', 'write what the tap has stored, from the oldest or --after, and end').conflicts('for'),
  )
  .option('--json', 'print the counts as JSON')
  .action(async (tap, options) => exitSoon(await runRecord(tap, options).finally(() => exitSoon(EXIT.failed))));
