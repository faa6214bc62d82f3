import { once } from 'node:events';
import { type Command, Option } from 'commander';
import { counted } from '../model/plural.ts';
import { pause, within } from '../model/waiting.ts';
import { GatewayClient, gatewayCommand, Refusal } from './client.ts';
import { type FilterOptions, filterOf, parseCount, withFilterOptions } from './filter-options.ts';
import { type BatchRow, type Format, JSON_LINES, READABLE } from './tail-format.ts';
import type { Selection, Source } from './tail-source.ts';
import { CommandError, EXIT, exitSoon, printAndWait, printError, quoted, stopOn } from './terminal.ts';

export interface TailOptions extends FilterOptions {
  url: string;
  from: 'now' | 'oldest';
  after?: string;
  durable?: string;
  count?: number;
  untilNow?: boolean;
}

export interface Output {
  format: Format;
  /** False if the lines were not taken, and no more are wanted. */
  write(lines: string[], kind: 'gap' | 'message'): Promise<boolean>;
}

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5000;
const LAST_SAVE_MS = 10_000;

function isPassing(error: unknown): error is CommandError {
  return error instanceof Refusal ? error.code === 'INTERNAL' : error instanceof CommandError;
}

function isTapGone(error: unknown): boolean {
  if (!(error instanceof Refusal)) return false;
  return error.code === 'TAP_STOPPED' || (error.code === 'NOT_FOUND' && error.field === 'tap');
}

/** Copies a source to an output, over as many connections as it takes. */
class Tail {
  readonly #tap: string;
  readonly #source: Source;
  readonly #output: Output;
  readonly #stop: AbortSignal;
  #remaining: number;
  #hasConnected = false;
  /** Since the last batch. */
  #failures = 0;

  constructor(tap: string, source: Source, output: Output, count: number | undefined, stop: AbortSignal) {
    this.#tap = quoted(tap);
    this.#source = source;
    this.#output = output;
    this.#remaining = count ?? Number.POSITIVE_INFINITY;
    this.#stop = stop;
  }

  async run(): Promise<void> {
    while (!this.#stop.aborted) {
      try {
        return await this.#follow();
      } catch (error) {
        if (!this.#hasConnected) throw this.#firstFailure(error);
        if (isTapGone(error)) return printError(`The tap ${this.#tap} was deleted, with any messages not yet printed.`);
        if (!isPassing(error)) throw error;
        if (this.#failures === 0) printError(`${error.message} Reconnecting.`);
        await pause(Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS), this.#stop);
      }
    }
  }

  #firstFailure(error: unknown): unknown {
    if (!(error instanceof Refusal) || error.code !== 'TAP_STOPPED') return error;
    return new CommandError(`The tap ${this.#tap} was removed, so nothing new will come. Try --from oldest.`);
  }

  async #follow(): Promise<void> {
    for await (const { batch } of this.#source.open(this.#stop)) {
      if (!this.#hasConnected) printError(`Reading the tap ${this.#tap}.`);
      if (this.#failures > 0) printError('Reconnected.');
      this.#hasConnected = true;
      this.#failures = 0;
      if (!(await this.#print(batch))) return;
      await this.#source.save();
    }
    if (!this.#stop.aborted && !this.#source.isFinite) printError(`The tap ${this.#tap} was removed.`);
  }

  /** False when nothing more is wanted. */
  async #print({ gaps, messages, unsearched, cursor }: BatchRow): Promise<boolean> {
    const { format, write } = this.#output;
    if (unsearched > 0)
      printError(
        `Skipped ${counted(unsearched, 'message')} for which the filter could not be decided, as when a body cannot be decoded.`,
      );
    for (const gap of gaps) {
      if (!(await write(format.gap(gap), 'gap'))) return false;
      this.#source.done(gap.cursor);
    }
    for (const message of messages) {
      if (!(await write(format.message(message), 'message'))) return false;
      this.#source.done(message.cursor);
      if (--this.#remaining === 0) return false;
    }
    this.#source.done(cursor);
    return true;
  }
}

async function saveAtEnd(source: Source, wasInterrupted: boolean): Promise<void> {
  const saving = source.save().then(
    () => null,
    (error: Error) => (isTapGone(error) ? null : error.message),
  );
  const problem = await within(LAST_SAVE_MS, saving);
  if (problem === null) return;
  const line = `The last messages may come again: acknowledging them failed. ${problem ?? 'The gateway did not answer.'}`;
  if (!wasInterrupted) throw new CommandError(line);
  printError(line);
}

/** Resolves when the count is reached, the tap is removed, the output is closed, or on a signal. */
export async function runTail(tap: string, options: TailOptions, output: Output, stop: AbortSignal): Promise<void> {
  // Under `2>&1 | head`, a notice may be the first to find the pipe closed.
  process.stderr.on('error', () => undefined);

  const { cursorSource, durableSource, storedSource } = await import('./tail-source.ts');
  const gateway = new GatewayClient(options.url);
  const { from, after, durable } = options;
  const selection: Selection = { tap, start: from === 'oldest' ? 'OLDEST' : 'NOW', filter: filterOf(options) };
  const source =
    durable === undefined
      ? (options.untilNow ? storedSource : cursorSource)(gateway, selection, after)
      : durableSource(gateway, selection, durable);

  // HTTP says more about a wrong address than a failed upgrade does.
  const work = gateway.request('{ __typename }').then(() => new Tail(tap, source, output, options.count, stop).run());
  await Promise.race([work, once(stop, 'abort')]);
  await saveAtEnd(source, stop.aborted);
}

export function withStartOptions(command: Command): Command {
  return withFilterOptions(command)
    .argument('<tap>', "the tap's name")
    .addOption(new Option('--from <start>', 'where to start').choices(['now', 'oldest']).default('now'))
    .addOption(new Option('--after <cursor>', 'start after this cursor').conflicts('from'))
    .option('-n, --count <number>', 'end after this many messages', parseCount);
}

export const tail = withStartOptions(gatewayCommand('tail'))
  .description("print a tap's messages and gaps as they come")
  .option('--json', 'print JSON Lines: one object for each message or gap')
  .addOption(
    new Option(
      '--durable <name>',
      'go on where this durable subscription stands, and acknowledge what is printed',
    ).conflicts('after'),
  )
  // A write to a full pipe, or a request, may still be waiting. A failure sets its own status after this.
  .action((tap, options) => {
    const stop = stopOn('SIGINT', 'SIGTERM').signal;
    const output = {
      format: options.json ? JSON_LINES : READABLE,
      write: (lines: string[]) => printAndWait(lines, stop),
    };
    return runTail(tap, options, output, stop).finally(() => exitSoon(EXIT.done));
  });
