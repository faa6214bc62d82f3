import { setTimeout as delay } from 'node:timers/promises';
import { GatewayClient } from './client.ts';
import { brokersNamed, label, type OwnedRow, ownedResources, unknownBroker } from './owned.ts';
import { planRemoval, type Removal, remove } from './removals.ts';
import { counted, EXIT, type ExitStatus, print, quoted, requireConsent } from './terminal.ts';

export interface UninstallOptions {
  url: string;
  broker?: string;
  yes?: boolean;
  dryRun?: boolean;
}

/** What routes messages goes before the settings that it may rely on. */
const ORDER: OwnedRow['kind'][] = [
  'DIVERT',
  'EXCHANGE_BINDING',
  'TAP',
  'POLICY',
  'ADDRESS_SETTING',
  'SECURITY_SETTING',
];

/** How long the gateway gets to finish on a broker that is up; a tap's buffer is stored first. */
const PATIENCE_MS = 15_000;
const POLL_MS = 250;

function placed(resource: OwnedRow): string {
  return `${label(resource)} on broker ${quoted(resource.brokerName)}`;
}

function planLines({ resource, mutation, hazards }: Removal): string[] {
  const line =
    mutation === 'release'
      ? `  release ${placed(resource)}: it was adopted, so it stays on the broker`
      : `  remove ${placed(resource)}${resource.kind === 'TAP' ? ': its stored messages stay' : ''}`;
  return [line, ...hazards.map(({ severity, message }) => `    ${severity}: ${message}`)];
}

async function carryOut(gateway: GatewayClient, removal: Removal): Promise<void> {
  const { message, pending = [], hazards = [] } = await remove(gateway, removal);
  const subject = placed(removal.resource);
  if (message !== undefined) print(`Failed: ${subject}. ${message}`);
  else if (removal.mutation === 'release') print(`Released ${subject}.`);
  else print(pending.length > 0 ? `Pending: ${subject}.` : `Removed ${subject}.`);
  print(
    ...pending.map((object) => `  ${label(object)} is still on node ${object.node}`),
    ...hazards.map((hazard) => `  ${hazard.code === 'STILL_LIVE' ? 'Lingering' : 'Note'}: ${hazard.message}`),
  );
}

/** What is still owned, once waiting for it is no use. */
async function leftovers(gateway: GatewayClient, broker: string | undefined): Promise<OwnedRow[]> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await delay(POLL_MS)) {
    const left = await ownedResources(gateway, broker);
    const underWay = left.filter(({ status }) => status.state === 'REMOVING');
    if (underWay.length === 0 || Date.now() > deadline) return left;
    const up = (await brokersNamed(gateway, broker)).filter(({ health }) => health.state === 'UP');
    if (!underWay.some(({ brokerName }) => up.some(({ name }) => name === brokerName))) return left;
  }
}

async function orphanLines(gateway: GatewayClient, broker: string | undefined): Promise<string[]> {
  const brokers = await brokersNamed(gateway, broker);
  return brokers.flatMap(({ name, warnings }) => warnings.map((each) => `Orphan on broker ${quoted(name)}: ${each}`));
}

async function conclude(gateway: GatewayClient, broker: string | undefined): Promise<ExitStatus> {
  const left = await leftovers(gateway, broker);
  const orphans = await orphanLines(gateway, broker);
  for (const each of left)
    print(`Left: ${placed(each)} is ${each.status.state}. ${each.status.detail ?? ''}`.trimEnd());
  print(...orphans);
  if (left.length + orphans.length === 0) {
    print(`Done. Tapline owns nothing on ${broker === undefined ? 'its brokers' : `broker ${quoted(broker)}`}.`);
    return EXIT.done;
  }
  const isPending = left.some(({ status }) => status.state === 'REMOVING');
  const advice = isPending ? ' Keep the gateway running: it finishes pending removals once it can.' : '';
  print(`Incomplete: ${counted(left.length, 'resource')} and ${counted(orphans.length, 'orphan')} left.${advice}`);
  return EXIT.failed;
}

export async function runUninstall(options: UninstallOptions): Promise<ExitStatus> {
  const { broker, dryRun } = options;
  const gateway = new GatewayClient(options.url);
  const owned = await ownedResources(gateway, broker);
  // A broker that has left the configuration is still known by its records.
  if (broker !== undefined && owned.length === 0 && (await brokersNamed(gateway, broker)).length === 0) {
    throw await unknownBroker(gateway, broker);
  }

  const removals: Removal[] = [];
  for (const resource of owned.toSorted((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind))) {
    removals.push(await planRemoval(gateway, resource));
  }
  print(removals.length > 0 ? `Uninstalling ${dryRun ? 'would' : 'will'}:` : 'There is nothing to remove.');
  for (const removal of removals) print(...planLines(removal));
  if (dryRun) {
    print(...(await orphanLines(gateway, broker)), 'Nothing was changed.');
    return EXIT.done;
  }
  if (removals.length > 0) await requireConsent(options.yes);

  for (const removal of removals) await carryOut(gateway, removal);
  return conclude(gateway, broker);
}
