import { setTimeout as delay } from 'node:timers/promises';
import { counted } from '../model/plural.ts';
import { fromVendors } from '../port/registry.ts';
import { GatewayClient, gatewayCommand } from './client.ts';
import { brokersNamed, label, type OwnedRow, ownedResources, unknownBroker } from './owned.ts';
import { planRemoval, type Removal, type RemovalResult, remove } from './removals.ts';
import { EXIT, type ExitStatus, printJson, quoted, requireConsent, type Say, textOutput } from './terminal.ts';

interface UninstallOptions {
  url: string;
  broker?: string;
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

interface Orphan {
  broker: string;
  detail: string;
}

/** What `--json` prints. Whatever the command did not get as far as is null. */
interface Outcome {
  results: Map<Removal, RemovalResult>;
  left: OwnedRow[] | null;
  orphans: Orphan[] | null;
}

const removalOrder = ({ kind }: OwnedRow): number => fromVendors((each) => each.resourceKinds)[kind]?.removalOrder ?? 0;

/** How long the gateway gets to finish on a broker that is up; a tap's buffer is stored first. */
const MAX_WAIT_MS = 15_000;
const POLL_MS = 250;

function placed(resource: OwnedRow): string {
  return `${label(resource)} on broker ${quoted(resource.brokerName)}`;
}

function planLines({ resource, mutation, hazards }: Removal): string[] {
  const line =
    mutation === 'release'
      ? `  release ${placed(resource)}: ${resource.adoptedAt ? 'it was adopted' : 'production may need it'}, so it stays on the broker`
      : `  remove ${placed(resource)}${resource.kind === 'TAP' ? ': its stored messages stay' : ''}`;
  return [line, ...hazards.map(({ severity, message }) => `    ${severity}: ${message}`)];
}

function sayResult(removal: Removal, { message, pending = [], hazards = [] }: RemovalResult, say: Say): void {
  const subject = placed(removal.resource);
  if (message !== undefined) say(`Failed: ${subject}. ${message}`);
  else if (removal.mutation === 'release') say(`Released ${subject}.`);
  else say(pending.length > 0 ? `Pending: ${subject}.` : `Removed ${subject}.`);
  say(
    ...pending.map((object) => `  ${label(object)} is still on node ${object.node}`),
    ...hazards.map((hazard) => `  ${hazard.code === 'STILL_LIVE' ? 'Lingering' : 'Note'}: ${hazard.message}`),
  );
}

/** What is still owned, once waiting for it is no use. */
async function leftovers(gateway: GatewayClient, broker: string | undefined): Promise<OwnedRow[]> {
  for (const deadline = Date.now() + MAX_WAIT_MS; ; await delay(POLL_MS)) {
    const left = await ownedResources(gateway, broker);
    const underWay = left.filter(({ status }) => status.state === 'REMOVING');
    if (underWay.length === 0 || Date.now() > deadline) return left;
    const up = (await brokersNamed(gateway, broker)).filter(({ health }) => health.state === 'UP');
    if (!underWay.some(({ brokerName }) => up.some(({ name }) => name === brokerName))) return left;
  }
}

async function orphansOn(gateway: GatewayClient, broker: string | undefined): Promise<Orphan[]> {
  const brokers = await brokersNamed(gateway, broker);
  return brokers.flatMap(({ name, warnings }) => warnings.map((detail) => ({ broker: name, detail })));
}

function orphanLine({ broker, detail }: Orphan): string {
  return `Orphan on broker ${quoted(broker)}: ${detail}`;
}

function conclude(left: OwnedRow[], orphans: Orphan[], broker: string | undefined, say: Say): ExitStatus {
  for (const each of left) say(`Left: ${placed(each)} is ${each.status.state}. ${each.status.detail ?? ''}`.trimEnd());
  say(...orphans.map(orphanLine));
  if (left.length + orphans.length === 0) {
    say(`Done. Tapline owns nothing on ${broker === undefined ? 'its brokers' : `broker ${quoted(broker)}`}.`);
    return EXIT.done;
  }
  const isPending = left.some(({ status }) => status.state === 'REMOVING');
  const advice = isPending ? ' Keep the gateway running: it finishes pending removals once it can.' : '';
  say(`Incomplete: ${counted(left.length, 'resource')} and ${counted(orphans.length, 'orphan')} left.${advice}`);
  return EXIT.failed;
}

function asJson(removals: readonly Removal[], { results, left, orphans }: Outcome): object {
  const named = ({ brokerName, kind, name }: OwnedRow): object => ({ broker: brokerName, kind, name });
  return {
    removals: removals.map((removal) => {
      const result = results.get(removal);
      return {
        ...named(removal.resource),
        action: removal.mutation === 'release' ? 'RELEASE' : 'REMOVE',
        hazards: removal.hazards,
        result: result
          ? { failure: result.message ?? null, pending: result.pending ?? [], hazards: result.hazards ?? [] }
          : null,
      };
    }),
    left: left?.map((each) => ({ ...named(each), state: each.status.state, detail: each.status.detail })) ?? null,
    orphans,
  };
}

async function runUninstall(options: UninstallOptions): Promise<ExitStatus> {
  await import('../vendors/index.ts');
  const { broker, dryRun } = options;
  const say = textOutput(options.json);
  const gateway = new GatewayClient(options.url);
  const owned = await ownedResources(gateway, broker);
  // A broker that has left the configuration is still known by its records.
  if (broker !== undefined && owned.length === 0 && (await brokersNamed(gateway, broker)).length === 0) {
    throw await unknownBroker(gateway, broker);
  }

  const removals: Removal[] = [];
  for (const resource of owned.toSorted((a, b) => removalOrder(a) - removalOrder(b))) {
    removals.push(await planRemoval(gateway, resource));
  }
  say(removals.length > 0 ? `Uninstalling ${dryRun ? 'would' : 'will'}:` : 'There is nothing to remove.');
  for (const removal of removals) say(...planLines(removal));
  const outcome: Outcome = { results: new Map(), left: null, orphans: null };
  try {
    if (dryRun) {
      outcome.orphans = await orphansOn(gateway, broker);
      say(...outcome.orphans.map(orphanLine), 'Nothing was changed.');
      return EXIT.done;
    }
    if (removals.length > 0) await requireConsent(options.yes);

    for (const removal of removals) {
      const result = await remove(gateway, removal);
      outcome.results.set(removal, result);
      sayResult(removal, result, say);
    }
    outcome.left = await leftovers(gateway, broker);
    outcome.orphans = await orphansOn(gateway, broker);
    return conclude(outcome.left, outcome.orphans, broker, say);
  } finally {
    if (options.json) printJson(asJson(removals, outcome));
  }
}

export const uninstall = gatewayCommand('uninstall')
  .description("remove this installation's taps, routing and settings from its brokers; queues stay")
  .option('-b, --broker <name>', 'only from this broker')
  .option('-y, --yes', 'do not ask for confirmation')
  .option('--dry-run', 'list what would be removed, and change nothing')
  .option('--json', 'print the removals and what is left as JSON; the text goes to standard error')
  .action(async (options) => {
    process.exitCode = await runUninstall(options);
  });
