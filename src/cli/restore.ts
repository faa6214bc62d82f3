import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../model/failure.ts';
import type { ReportedObject } from '../port/definitions.ts';
import { readBackupFile, sha256Of } from './backup-file.ts';
import { GatewayClient, gatewayCommand, Refusal } from './client.ts';
import { brokersNamed, unknownBroker } from './owned.ts';
import * as api from './restore-api.ts';
import { planLines, progressLine, reportLines } from './restore-format.ts';
import {
  CommandError,
  EXIT,
  type ExitStatus,
  inFlags,
  printError,
  printJson,
  requireConsent,
  type Say,
  textOutput,
} from './terminal.ts';

interface RestoreOptions {
  url: string;
  broker: string;
  vhost?: string;
  dryRun?: boolean;
  prune?: boolean;
  force?: boolean;
  yes?: boolean;
  verbose?: boolean;
  json?: boolean;
}

/** What `--json` prints. It is filled as the command goes, so that one which ends early still tells how far it came. */
interface Outcome {
  plan: api.PlanRow | null;
  /** Only the id, until the restore has been seen to end. */
  restore: { id: string } | (api.RestoreRow & { objects: ReportedObject[] }) | null;
}

interface Run {
  gateway: GatewayClient;
  signal: AbortSignal;
  say: Say;
  outcome: Outcome;
}

const POLL_MS = 200;
/** A new phase is shown at once; a new count within it, this often at most. */
const PROGRESS_MS = 2000;

/** Holds the first signal back, so that the uploaded copy can be removed. A second one ends the process. */
function stopSignal(): AbortSignal {
  const controller = new AbortController();
  const names = ['SIGINT', 'SIGTERM'] as const;
  const stop = (): void => {
    for (const name of names) process.off(name, stop);
    controller.abort(new CommandError('Stopped.'));
  };
  for (const name of names) process.on(name, stop);
  return controller.signal;
}

async function follow({ gateway, signal, say }: Run, id: string): Promise<api.RestoreRow> {
  let shown = { phase: '', line: '', at: 0 };
  for (let isSafe = false; ; await delay(POLL_MS)) {
    const restore = await api.restoreWith(gateway, id);
    const { safetyBackup, progress, state } = restore;
    if (safetyBackup && !isSafe) say(`Safety backup ${safetyBackup.id} has what was there: ${safetyBackup.summary}`);
    isSafe ||= safetyBackup !== null;
    if (state !== 'RUNNING') return restore;
    signal.throwIfAborted();
    const line = progressLine(progress);
    if (line === shown.line || (progress.phase === shown.phase && Date.now() - shown.at < PROGRESS_MS)) continue;
    shown = { phase: progress.phase, line, at: Date.now() };
    printError(line);
  }
}

async function conclude(run: Run, id: string): Promise<ExitStatus> {
  try {
    const restore = await follow(run, id);
    const objects = await api.notableObjects(run.gateway, id);
    run.outcome.restore = { ...restore, objects };
    for (const line of reportLines(restore, objects)) run.say(line);
    return restore.state === 'SUCCEEDED' ? EXIT.done : EXIT.failed;
  } catch (error) {
    if (!(error instanceof CommandError)) throw error;
    throw new CommandError(
      `${error.message} The restore does not depend on this command, and how it ends is not known here. Ask the gateway for restore(id: "${id}").`,
    );
  }
}

/** The restore's id; or the exit status, for a dry run. */
async function planAndStart(
  { gateway, signal, say, outcome }: Run,
  backup: string,
  options: RestoreOptions,
): Promise<string | ExitStatus> {
  const { broker, vhost, prune, force } = options;
  const input = { backup, broker, vhost, prune, force };
  const plan = await api.planRestore(gateway, input);
  outcome.plan = plan;
  for (const line of planLines(plan, options.verbose)) say(line);
  const blocking = plan.hazards.filter(({ severity }) => severity === 'BLOCKING');
  if (blocking.length > 0) {
    const isInUse = blocking.some(({ code }) => code === 'QUEUE_IN_USE' || code === 'MESSAGES_LOST');
    const advice = isInUse && !force ? ' To delete queues that are in use, add --force.' : '';
    throw new CommandError(`The restore is blocked. Nothing was changed.${advice}`);
  }
  const hasConflicts = plan.objects.some(({ action }) => action === 'CONFLICT');
  if (hasConflicts) say('With a conflict, the restore cannot be complete.');
  if (options.dryRun) {
    say('This was a dry run. Nothing was changed.');
    return hasConflicts ? EXIT.failed : EXIT.done;
  }
  signal.throwIfAborted();
  await requireConsent(options.yes, signal);
  return api.startRestore(gateway, input, plan);
}

/** A fault in the file is told with the file's name, and one in the call with the option's. */
function explained(error: unknown, file: string): unknown {
  if (!(error instanceof Refusal) || error.code !== 'INVALID_INPUT') return error;
  const isCall = error.field === 'vhost' || error.field === 'broker';
  return new CommandError(`${file}: ${inFlags(error.message)}`, isCall ? EXIT.wrongCall : EXIT.failed);
}

async function runRestore(file: string, options: RestoreOptions): Promise<ExitStatus> {
  if (options.force && !options.prune) throw new CommandError('--force needs --prune.', EXIT.wrongCall);
  const gateway = new GatewayClient(options.url);
  const bytes = await readBackupFile(file);
  // The file is a credential, so it goes only to what has answered as a gateway.
  if ((await brokersNamed(gateway, options.broker)).length === 0) throw await unknownBroker(gateway, options.broker);

  const outcome: Outcome = { plan: null, restore: null };
  const run: Run = { gateway, signal: stopSignal(), say: textOutput(options.json), outcome };
  let unused: string | undefined;
  try {
    const { id, sha256 } = await gateway.upload(bytes);
    unused = id;
    if (sha256 !== sha256Of(bytes)) throw new CommandError(`${file} was altered on its way to the gateway.`);
    const started = await planAndStart(run, id, options);
    if (typeof started !== 'string') return started;
    unused = undefined;
    outcome.restore = { id: started };
    run.say(`Started restore ${started}. The gateway keeps the file as backup ${id}.`);
    return await conclude(run, started);
  } catch (error) {
    throw explained(error, file);
  } finally {
    if (options.json && outcome.plan) printJson(outcome);
    if (unused) {
      await api.removeBackup(gateway, unused).catch((error: unknown) => {
        printError(`The gateway still has the uploaded file, as backup ${unused}. ${messageOf(error)}`);
      });
    }
  }
}

export const restore = gatewayCommand('restore')
  .description('plan, apply and verify a restore; exits with 1 on a conflict or anything partial')
  .argument('<file>', "a backup, or RabbitMQ's own definitions file; - is standard input")
  .requiredOption('-b, --broker <name>', 'the broker')
  .option('--vhost <name>', "the target of one vhost's backup")
  .option('--dry-run', 'print the plan, and change nothing')
  .option('--prune', 'also delete what the file lacks')
  .option('--force', 'let --prune delete queues that have messages or consumers')
  .option('-y, --yes', 'do not ask; this accepts the harmful hazards in the plan')
  .option('--verbose', 'name every object that is created or extra, however many there are')
  .option('--json', 'print the plan and the report as JSON; the text goes to standard error')
  .action(async (file, options) => {
    process.exitCode = await runRestore(file, options);
  });
