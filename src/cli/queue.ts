import { Command, InvalidArgumentError, Option } from 'commander';
import { isJson } from '../message/decode/json.ts';
import { type Hazard, harmfulCodes } from '../model/hazard.ts';
import { counted } from '../model/plural.ts';
import type { MessageTally } from '../port/queues.ts';
import { GatewayClient, gatewayCommand, Refusal } from './client.ts';
import { addPair, type FilterOptions, filterOf, parseRate, withFilterOptions } from './filter-options.ts';
import { follow, JOB, type JobRow, jobLines } from './queue-job.ts';
import {
  acceptLook,
  doubtLines,
  exportTo,
  GROUPS,
  type Grouped,
  groupLines,
  type QueuePlace,
  requireUnblocked,
} from './queue-look.ts';
import {
  CommandError,
  EXIT,
  type ExitStatus,
  hazardLines,
  inFlags,
  printJson,
  quoted,
  requireConsent,
  type Say,
  stopOn,
  textOutput,
} from './terminal.ts';
import { destinationOf } from './write-file.ts';

type Pair = [string, string];

interface Options extends FilterOptions, Omit<QueuePlace, 'queue'> {
  url: string;
  id?: string[];
  decode?: object;
  all?: boolean;
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
  by?: string;
  out?: string;
  to?: string;
  save?: string;
  rate?: number;
  set?: Pair[];
  setHeader?: Pair[];
}

interface Call {
  gateway: GatewayClient;
  place: QueuePlace;
  /** With the messages that are meant. */
  choice: QueuePlace;
  options: Options;
  say: Say;
}

interface PlanRow extends Grouped {
  plan: string;
  messages: MessageTally;
  hazards: Hazard[];
}

const VERBS = { RETRY: ['Retry', 'Retried'], MOVE: ['Move', 'Moved'], DISCARD: ['Discard', 'Discarded'] } as const;
const PLAN = `plan ${GROUPS} messages { count skipped missingIds targets { name count } } hazards { severity code message }`;

/** Null for a dry run, which has then been told. */
async function lookOrNot({ gateway, place, options, say }: Call): Promise<ReturnType<typeof harmfulCodes> | null> {
  if (!options.dryRun) return harmfulCodes(await acceptLook(gateway, place, options.yes, say));
  const hazards = await acceptLook(gateway, place, true, say);
  say('This was a dry run. The queue was not read.');
  if (options.json) printJson({ hazards });
  return null;
}

async function summarise(call: Call): Promise<ExitStatus> {
  const { gateway, choice, options, say } = call;
  const acceptHazards = await lookOrNot(call);
  if (!acceptHazards) return EXIT.done;
  const summary = await gateway.mutate<Grouped>('summariseQueue', { ...choice, by: options.by, acceptHazards }, GROUPS);
  const doubts = doubtLines(summary);
  if (options.json) printJson(summary);
  else say(...groupLines(summary, Boolean(options.by)));
  say(`Counted ${summary.matched} of ${counted(summary.total, 'message')}.`, ...doubts);
  return doubts.length > 0 ? EXIT.failed : EXIT.done;
}

async function exportQueue(call: Call): Promise<ExitStatus> {
  const { gateway, choice, options, say } = call;
  const path = await destinationOf(options.out as string);
  const acceptHazards = await lookOrNot(call);
  if (!acceptHazards) return EXIT.done;
  const exported = await exportTo(gateway, path, { ...choice, acceptHazards }, stopOn('SIGINT', 'SIGTERM').signal);
  const { written, total, incomplete } = exported;
  const doubts = doubtLines(exported);
  if (incomplete > 0) doubts.push(`${counted(incomplete, 'message')} could not be read whole, and cannot be replayed.`);
  if (options.json) printJson(exported);
  say(`Wrote ${written} of ${counted(total, 'message')} to ${options.out}.`, ...doubts);
  return doubts.length > 0 ? EXIT.failed : EXIT.done;
}

async function act({ gateway, place, choice, options, say }: Call, action: keyof typeof VERBS): Promise<ExitStatus> {
  const { all, to, yes, save, rate: perSecond } = options;
  if (Boolean(all) === Boolean(options.id || filterOf(options)))
    throw new CommandError('Choose the messages with --where or --id, or else take --all.', EXIT.wrongCall);
  const path = save === undefined ? null : await destinationOf(save, true);
  const ofLook = await acceptLook(gateway, place, yes, say);
  const set = options.set?.map(([each, json]) => ({ path: each, json }));
  const setHeaders = options.setHeader?.map(([name, json]) => ({ name, json }));
  const request = {
    ...choice,
    action,
    all,
    to,
    set,
    setHeaders,
    onlyWhole: path !== null,
    acceptHazards: harmfulCodes(ofLook),
  };
  const plan = await gateway.mutate<PlanRow>('planQueueJob', request, PLAN);
  const { count, skipped, missingIds, targets } = plan.messages;
  const [verb, past] = VERBS[action];
  say(
    ...groupLines(plan, false),
    `${verb} ${count} of ${counted(plan.total, 'message')} in ${quoted(place.queue)}.`,
    ...targets.map((target) => `  ${target.count} to ${quoted(target.name)}`),
    ...missingIds.map((id) => `No waiting message has the id ${quoted(id)}.`),
    ...hazardLines(plan.hazards.filter(({ code }) => !ofLook.some((each) => each.code === code))),
  );
  const isWhole = skipped + missingIds.length + plan.unsearched + plan.unread === 0;
  let job: JobRow | null = null;
  try {
    requireUnblocked(plan.hazards);
    if (options.dryRun) say('This was a dry run. No message has left the queue.');
    if (options.dryRun || count === 0) return isWhole ? EXIT.done : EXIT.failed;
    await requireConsent(yes);
    const [acceptHazards, stop] = [harmfulCodes(plan.hazards), stopOn('SIGINT', 'SIGTERM').signal];
    if (path) {
      const { written, incomplete } = await exportTo(
        gateway,
        path,
        { ...place, ...{ plan: plan.plan }, acceptHazards },
        stop,
      );
      say(`Saved ${counted(written, 'message')} in ${save}.`);
      if (written !== count || incomplete > 0)
        throw new CommandError('The queue has changed since the plan, so nothing was discarded. Try again.');
    }
    if (stop.aborted) throw new CommandError('Nothing was changed.');
    ({ job } = await gateway.mutate<{ job: JobRow }>(
      'startQueueJob',
      { plan: plan.plan, perSecond, acceptHazards },
      JOB,
    ));
    say(`Started job ${job.id}. Ctrl-C cancels it.`);
    job = await follow(gateway, job, stop);
    say(...jobLines(job, past));
    return job.state === 'SUCCEEDED' && isWhole ? EXIT.done : EXIT.failed;
  } finally {
    if (options.json) printJson({ plan, job });
  }
}

function parseObject(text: string): object {
  if (!isJson(text) || !text.trimStart().startsWith('{')) throw new InvalidArgumentError('Expected a JSON object.');
  return JSON.parse(text.trim());
}

function addEdit(text: string, earlier: Pair[] = []): Pair[] {
  // A key in brackets may hold an equals sign.
  const at = /^(?:\["(?:[^"\\]|\\.)*"\]|[^=])*/.exec(text)?.[0].length ?? 0;
  const [[, json]] = addPair(`${at > 0 ? '-' : ''}${text.slice(at)}`) as [Pair];
  if (!isJson(json))
    throw new InvalidArgumentError(`Expected JSON after the equals sign. Text needs quotes: 'currency="EUR"'.`);
  return [...earlier, [text.slice(0, at), json]];
}

function subcommand(name: string, description: string, run: (call: Call) => Promise<ExitStatus>): Command {
  const command = gatewayCommand(name)
    .description(description)
    .argument('<queue>', "the queue's name")
    .requiredOption('-b, --broker <name>', 'the broker')
    .option('--vhost <name>', "on RabbitMQ, the queue's vhost; / unless given")
    .option('--node <name>', 'in an Artemis cluster, the node whose queue is meant')
    .option('--all', 'every message that waits')
    .option('--id <id>', 'only the message with this message id or key; may be repeated', (id, ids: string[] = []) => [
      ...ids,
      id,
    ]);
  return withFilterOptions(command)
    .option('--decode <json>', "how to read bodies that declare nothing, as a tap's decode", parseObject)
    .option('--dry-run', 'print the plan, and stop')
    .option('-y, --yes', 'do not ask; this accepts the harmful hazards in the plan')
    .option('--json', 'print the result as JSON; the text goes to standard error')
    .action(async (queue: string, options: Options) => {
      const { broker, vhost, node, id: ids, decode } = options;
      if (options.all && (ids || filterOf(options)))
        throw new CommandError('--all cannot go with a filter.', EXIT.wrongCall);
      const place = { broker, vhost, node, queue };
      const choice = { ...place, ids, decode, filter: filterOf(options) };
      const call = { gateway: new GatewayClient(options.url), place, choice, options, say: textOutput(options.json) };
      process.exitCode = await run(call).catch((error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
        throw new CommandError(inFlags(error.message), error.code === 'INVALID_INPUT' ? EXIT.wrongCall : EXIT.failed);
      });
    });
}

const rateOption = (): Option =>
  new Option('--rate <number>', 'at most this many messages a second').argParser(parseRate);

function sending(name: string, description: string, action: keyof typeof VERBS): Command {
  return subcommand(name, description, (call) => act(call, action))
    .addOption(rateOption())
    .option('--set <path=json>', `mend each body on its way, as in 'order.currency="EUR"'; may be repeated`, addEdit)
    .option('--set-header <name=json>', 'set a header on the way, or remove it with null; may be repeated', addEdit);
}

export const queue = new Command('queue')
  .description('summarise, export, retry, move or discard the messages that wait in a queue')
  .addCommand(
    subcommand('summary', 'count the messages by origin, reason and error', summarise).option(
      '--by <expression>',
      "count by this CEL expression instead, as in 'body.customer'",
    ),
  )
  .addCommand(
    subcommand('export', 'write the messages to a file of JSON Lines', exportQueue).requiredOption(
      '-o, --out <file>',
      'the file',
    ),
  )
  .addCommand(sending('retry', 'send dead letters back to their original queues', 'RETRY'))
  .addCommand(
    sending('move', 'move messages to another queue', 'MOVE').requiredOption('--to <queue>', 'the other queue'),
  )
  .addCommand(
    subcommand('discard', 'delete messages', (call) => act(call, 'DISCARD'))
      .addOption(rateOption())
      .option('--save <file>', 'first write them to this new file, as export does'),
  );
