import { once } from 'node:events';
import { InvalidArgumentError, Option } from 'commander';
import { isJson, parseJson } from '../message/decode/json.ts';
import { counted } from '../model/plural.ts';
import { pause, within } from '../model/waiting.ts';
import { GatewayClient, gatewayCommand, Refusal } from './client.ts';
import { type BatchRow, type Format, JSON_LINES, READABLE } from './tail-format.ts';
import type { Selection, Source } from './tail-source.ts';
import { CommandError, EXIT, exitSoon, printAndWait, printError, quoted, stopOn } from './terminal.ts';

type Pair = [key: string, value: string];

interface TailOptions {
  url: string;
  json?: boolean;
  from: 'now' | 'oldest';
  after?: string;
  durable?: string;
  count?: number;
  where?: string;
  var?: Pair[];
  varJson?: [string, unknown][];
  contains?: string;
  header?: Pair[];
  jsonPath?: Pair[];
  correlationId?: string;
  messageId?: string;
}

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5000;
const LAST_SAVE_MS = 10_000;

function filterOf(options: TailOptions): object | undefined {
  const { where, contains, header, jsonPath, correlationId, messageId } = options;
  const variables = [...(options.var ?? []), ...(options.varJson ?? [])];
  const filter = {
    where,
    variables: variables.length > 0 ? Object.fromEntries(variables) : undefined,
    bodyContains: contains,
    headers: header?.map(([name, equals]) => ({ name, equals })),
    json: jsonPath?.map(([path, equals]) => ({ path, equals })),
    correlationId,
    messageId,
  };
  return Object.values(filter).some((part) => part !== undefined) ? filter : undefined;
}

function isPassing(error: unknown): error is CommandError {
  return error instanceof Refusal ? error.code === 'INTERNAL' : error instanceof CommandError;
}

function isTapGone(error: unknown): boolean {
  if (!(error instanceof Refusal)) return false;
  return error.code === 'TAP_STOPPED' || (error.code === 'NOT_FOUND' && error.field === 'tap');
}

/** Copies a source to standard output, over as many connections as it takes. */
class Tail {
  readonly #tap: string;
  readonly #source: Source;
  readonly #format: Format;
  readonly #stop: AbortSignal;
  #remaining: number;
  #hasConnected = false;
  /** Since the last batch. */
  #failures = 0;

  constructor(tap: string, source: Source, { json, count }: TailOptions, stop: AbortSignal) {
    this.#tap = quoted(tap);
    this.#source = source;
    this.#format = json ? JSON_LINES : READABLE;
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
    if (!this.#stop.aborted) printError(`The tap ${this.#tap} was removed.`);
  }

  /** False when nothing more is wanted. */
  async #print({ gaps, messages, unsearched, cursor }: BatchRow): Promise<boolean> {
    if (unsearched > 0)
      printError(
        `Skipped ${counted(unsearched, 'message')} for which the filter could not be decided, as when a body cannot be decoded.`,
      );
    for (const gap of gaps) {
      if (!(await printAndWait(this.#format.gap(gap), this.#stop))) return false;
      this.#source.done(gap.cursor);
    }
    for (const message of messages) {
      if (!(await printAndWait(this.#format.message(message), this.#stop))) return false;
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
async function runTail(tap: string, options: TailOptions): Promise<void> {
  const stop = stopOn('SIGINT', 'SIGTERM');
  // Under `2>&1 | head`, a notice may be the first to find the pipe closed.
  process.stderr.on('error', () => undefined);

  const { cursorSource, durableSource } = await import('./tail-source.ts');
  const gateway = new GatewayClient(options.url);
  const { from, after, durable } = options;
  const selection: Selection = { tap, start: from === 'oldest' ? 'OLDEST' : 'NOW', filter: filterOf(options) };
  const source =
    durable === undefined ? cursorSource(gateway, selection, after) : durableSource(gateway, selection, durable);

  // HTTP says more about a wrong address than a failed upgrade does.
  const work = gateway.request('{ __typename }').then(() => new Tail(tap, source, options, stop.signal).run());
  await Promise.race([work, once(stop.signal, 'abort')]);
  await saveAtEnd(source, stop.signal.aborted);
}

function parseCount(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Expected a whole number from 1 up.');
  return Number(text);
}

function addPair(text: string, earlier: Pair[] = []): Pair[] {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Expected a name, an equals sign and a value.');
  return [...earlier, [text.slice(0, at), text.slice(at + 1)]];
}

function addJsonPair(text: string, earlier: [string, unknown][] = []): [string, unknown][] {
  const [[name, value]] = addPair(text) as [Pair];
  if (!isJson(value)) throw new InvalidArgumentError('Expected JSON after the equals sign, such as 100 or ["EU"].');
  return [...earlier, [name, parseJson(value)]];
}

export const tail = gatewayCommand('tail')
  .description("print a tap's messages and gaps as they come")
  .argument('<tap>', "the tap's name")
  .option('--json', 'print JSON Lines: one object for each message or gap')
  .addOption(new Option('--from <start>', 'where to start').choices(['now', 'oldest']).default('now'))
  .addOption(new Option('--after <cursor>', 'start after this cursor').conflicts(['from', 'durable']))
  .option('--durable <name>', 'go on where this durable subscription stands, and acknowledge what is printed')
  .option('-n, --count <number>', 'end after this many messages', parseCount)
  .option('--where <expression>', "only messages for which this CEL expression holds, as in 'body.total > 100'")
  .option('--var <name=text>', 'a variable of --where that is text; may be repeated', addPair)
  .option(
    '--var-json <name=json>',
    'a variable of --where that is a number, a list or other JSON; may be repeated',
    addJsonPair,
  )
  .option('--contains <text>', 'only messages with this text in the body')
  .option('--header <name=value>', 'only messages with this header; may be repeated', addPair)
  .option('--json-path <path=value>', 'only bodies with this value, as in order.id=4471; may be repeated', addPair)
  .option('--correlation-id <id>', 'only messages with this correlation id')
  .option('--message-id <id>', 'only messages with this message id')
  // A write to a full pipe, or a request, may still be waiting. A failure sets its own status after this.
  .action((tap, options) => runTail(tap, options).finally(() => exitSoon(EXIT.done)));
