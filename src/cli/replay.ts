import { InvalidArgumentError, Option } from 'commander';
import { type Hazard, harmfulCodes } from '../model/hazard.ts';
import { counted } from '../model/plural.ts';
import { randomId } from '../model/random-id.ts';
import { pause } from '../model/waiting.ts';
import { GatewayClient, gatewayCommand, Refusal } from './client.ts';
import { parseRate } from './filter-options.ts';
import { unknownBroker } from './owned.ts';
import { Progress } from './progress.ts';
import { requireUnblocked } from './queue-look.ts';
import type { Line } from './recording.ts';
import {
  CommandError,
  EXIT,
  type ExitStatus,
  hazardLines,
  inFlags,
  printJson,
  requireConsent,
  stopOn,
  textOutput,
} from './terminal.ts';

interface Options {
  url: string;
  broker: string;
  to: string;
  node?: string;
  vhost?: string;
  routingKey?: string;
  routingType?: string;
  rate: number;
  pace?: number;
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

interface Replay {
  gateway: GatewayClient;
  file: string;
  lines(): AsyncGenerator<Line | null, void>;
  /** Of `sendMessages`, without the messages. */
  input: object;
}

interface Survey {
  total: number;
  gaps: number;
  hazards: Hazard[];
  /** The times that every message has. */
  clocks: ('capturedAt' | 'sentAt')[];
}

/** A request stays well within the default `limits.maxRequestBytes`. */
const [MAX_BURST, MAX_BURST_BYTES] = [500, 512 * 1024];
/** Messages that are due this close together go in one request. */
const BURST_MS = 20;
/** Time that was lost beyond this is not made up for, so no flood follows a stall. */
const MOST_CATCH_UP_MS = 1000;
const SENT = 'sent failures { index message mayHaveArrived }';

const hasRoom = (burst: readonly Line[], { bytes }: Line): boolean =>
  burst.length < MAX_BURST && burst.reduce((sum, each) => sum + each.bytes, bytes) <= MAX_BURST_BYTES;

/** A plan takes no large request, and a body's size stands in no broker's way. */
const forPlan = ({ input, bytes }: Line): object =>
  bytes > MAX_BURST_BYTES ? { ...input, bodyKind: 'BYTES', body: { base64: '' } } : input;

async function destinationOf(gateway: GatewayClient, options: Options): Promise<object> {
  const { broker: name, to, vhost, routingKey, routingType } = options;
  const query = 'query ($name: String!) { broker(name: $name) { kind } }';
  const { broker } = await gateway.request<{ broker: { kind: string } | null }>(query, { name });
  if (!broker) throw await unknownBroker(gateway, name);
  const [{ vendorOf }] = await Promise.all([import('../port/registry.ts'), import('../vendors/index.ts')]);
  const kind = broker.kind.toLowerCase();
  const [nameKey, ...others] = vendorOf(kind).destination.keys;
  const given = Object.entries({ vhost, routingKey, routingType: routingType?.toUpperCase() }).filter(
    ([, value]) => value !== undefined,
  );
  const [foreign] = given.find(([key]) => !others.includes(key)) ?? [];
  if (foreign) {
    const flag = foreign.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`);
    throw new CommandError(`--${flag} is for another kind of broker.`, EXIT.wrongCall);
  }
  return { [kind]: { [nameKey]: to, ...Object.fromEntries(given) } };
}

/** Reads the whole file, and has the gateway check that its broker can carry each message. */
async function survey({ gateway, file, lines, input }: Replay): Promise<Survey> {
  const found: Survey = { total: 0, gaps: 0, hazards: [], clocks: ['capturedAt', 'sentAt'] };
  let burst: Line[] = [];
  async function check(): Promise<void> {
    try {
      found.hazards = await gateway.hazardsOf('sendMessages', { ...input, messages: burst.map(forPlan) });
      burst = [];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const isTooLarge = error.code === 'LIMIT_EXCEEDED' && burst.length === 1;
      const line = burst[isTooLarge ? 0 : Number(/^messages\.(\d+)/.exec(error.field ?? '')?.[1])];
      const message = error.message.replace(/`messages\.\d+\./, '`');
      throw new CommandError(line ? `${file}, line ${line.number}: ${message}` : inFlags(message));
    }
  }
  for await (const line of lines()) {
    if (!line) found.gaps++;
    else {
      if (burst.length > 0 && !hasRoom(burst, line)) await check();
      burst.push(line);
      found.total++;
      found.clocks = found.clocks.filter((clock) => line[clock] !== null);
    }
  }
  if (burst.length > 0) await check();
  return found;
}

/** Resolves with how many the broker accepted, and why it stopped short, if it did. */
async function send(
  { gateway, lines, input }: Replay,
  { total, hazards }: Survey,
  gapBefore: (line: Line) => number,
): Promise<{ sent: number; problem: string | null }> {
  const [stop, progress, acceptHazards] = [stopOn('SIGINT', 'SIGTERM').signal, new Progress(), harmfulCodes(hazards)];
  let [burst, sent, dueAt, burstDueAt] = [[] as Line[], 0, -Infinity, 0];
  async function flush(): Promise<void> {
    const [first, last] = [burst[0]?.number, burst.at(-1)?.number];
    await pause(burstDueAt - performance.now(), stop);
    if (stop.aborted) throw new CommandError(`It was stopped before line ${first}.`);
    type Result = { sent: number; failures: { index: number; message: string; mayHaveArrived: boolean }[] };
    const request = { ...input, acceptHazards, messages: burst.map((line) => line.input) };
    const result = await gateway.mutate<Result>('sendMessages', request, SENT).catch((error: Error) => {
      const isRefused = error instanceof Refusal && error.code !== 'INTERNAL';
      const rest = isRefused
        ? `Nothing from line ${first} on was sent.`
        : `Lines ${first} to ${last} may have been sent, and none after.`;
      throw new CommandError(`${error.message} ${rest}`);
    });
    sent += result.sent;
    progress.show(sent, total);
    const numbers = (isInDoubt: boolean): string =>
      result.failures
        .filter((each) => each.mayHaveArrived === isInDoubt)
        .map(({ index }) => burst[index]?.number)
        .join(', ') || 'none';
    const [failure] = result.failures;
    if (failure)
      throw new CommandError(
        `${failure.message} Lines refused: ${numbers(false)}. In doubt: ${numbers(true)}. Nothing after line ${last} was sent.`,
      );
    burst = [];
  }
  try {
    for await (const line of lines()) {
      if (!line) continue;
      // The file may have grown since it was checked.
      if (sent + burst.length === total) break;
      const gap = gapBefore(line);
      dueAt = dueAt === -Infinity ? performance.now() : Math.max(dueAt + gap, performance.now() - MOST_CATCH_UP_MS);
      const isLater = dueAt > Math.max(burstDueAt + BURST_MS, performance.now());
      if (burst.length > 0 && (isLater || !hasRoom(burst, line))) await flush();
      if (burst.push(line) === 1) burstDueAt = dueAt;
    }
    if (burst.length > 0) await flush();
    return { sent, problem: sent < total ? 'The file has become shorter since it was checked.' : null };
  } catch (error) {
    if (!(error instanceof CommandError)) throw error;
    return { sent, problem: error.message };
  } finally {
    progress.clear();
  }
}

/** Gives the milliseconds between each message and the one before. */
function pacing({ rate, pace }: Options, [clock]: Survey['clocks']): (line: Line) => number {
  if (pace === undefined) return () => 1000 / rate;
  if (!clock) throw new CommandError('Not every message has a time, so there is no pace to keep. Give --rate.');
  let latest: number | undefined;
  return (line) => {
    const [before = Infinity, time] = [latest, line[clock] as number];
    latest = Math.max(latest ?? time, time);
    return Math.max(0, time - before) / pace;
  };
}

async function runReplay(file: string, options: Options): Promise<ExitStatus> {
  const { linesOf } = await import('./recording.ts');
  const [gateway, say, id] = [new GatewayClient(options.url), textOutput(options.json), randomId(16)];
  const input = { broker: options.broker, node: options.node, to: await destinationOf(gateway, options), replay: id };
  const replay = { gateway, file, lines: () => linesOf(file), input };
  const found = await survey(replay).catch((error: unknown) => {
    throw error instanceof CommandError ? new CommandError(`${error.message} Nothing was sent.`) : error;
  });
  const { total, gaps, hazards, clocks } = found;
  const gapBefore = pacing(options, clocks);
  say(
    `${file} has ${counted(total, 'message')}${gaps > 0 ? `, and ${counted(gaps, 'gap')} where others are missing` : ''}.`,
  );
  say(...hazardLines(hazards));
  requireUnblocked(hazards);
  if (harmfulCodes(hazards).length > 0 && !options.dryRun) await requireConsent(options.yes);
  const { sent, problem } = options.dryRun ? { sent: 0, problem: null } : await send(replay, found, gapBefore);
  if (options.json) printJson({ replay: id, total, gaps, hazards, sent, problem });
  say(
    options.dryRun
      ? 'This was a dry run. Nothing was sent.'
      : `Sent ${sent} of ${counted(total, 'message')}, as replay ${id}.`,
  );
  if (problem) throw new CommandError(problem);
  return EXIT.done;
}

function parsePace(text: string): number {
  if (text === 'original') return 1;
  if (!/^\d+(?:\.\d+)?x?$/.test(text) || Number.parseFloat(text) === 0)
    throw new InvalidArgumentError('Expected original, or a multiple of it such as 10x or 0.5x.');
  return Number.parseFloat(text);
}

export const replay = gatewayCommand('replay')
  .description('send the messages of a recording or an export to a broker')
  .argument('<file>', 'JSON Lines, from record, queue export or tail --json')
  .requiredOption('-b, --broker <name>', 'the broker')
  .requiredOption('--to <address>', 'the address or exchange')
  .option('--node <name>', 'the node to send through')
  .option('--vhost <name>', "on RabbitMQ, the exchange's vhost; / unless given")
  .option('--routing-key <key>', "on RabbitMQ, in place of each message's own")
  .addOption(
    new Option('--routing-type <type>', 'on Artemis, for an address that has both').choices(['anycast', 'multicast']),
  )
  .option('--rate <number>', 'messages a second', parseRate, 100)
  .addOption(
    new Option('--pace <pace>', 'original, or a multiple of it such as 10x').argParser(parsePace).conflicts('rate'),
  )
  .option('--dry-run', 'check the file and the destination, and send nothing')
  .option('-y, --yes', 'do not ask; this accepts the harmful hazards in the plan')
  .option('--json', 'print the result as JSON; the text goes to standard error')
  .action(async (file, options) => {
    process.exitCode = await runReplay(file, options);
  });
