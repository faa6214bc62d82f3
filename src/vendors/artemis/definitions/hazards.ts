import { matchesAddress } from '../../../access/address-pattern.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { describeWildcards, isSameSyntax } from '../../../model/wildcards.ts';
import { fixedChanges } from '../apply.ts';
import { DIVERTS_COME_BACK, keepsDestroyedDiverts, unknownWildcards } from '../dialect-hazards.ts';
import { divertHazards, starvedTaps } from '../routing/divert-hazards.ts';
import { DivertIndex } from '../routing/divert-index.ts';
import type { Divert } from '../routing/divert-model.ts';
import type { DivertRow } from '../routing/read-diverts.ts';
import { inWords, quirkHazards } from '../routing/security-setting.ts';
import { probeAddress } from '../settings/effective.ts';
import type { Grant } from '../settings/grant.ts';
import { grantsBeyond } from '../settings/grant-quirks.ts';
import { unwritableKeys } from '../settings/jolokia.ts';
import { type Change, type Comparison, differingKeys, type Section } from './change.ts';
import { divertObject } from './diff-topology.ts';
import { someOf } from './wording.ts';

/** The names that are to be written, or deleted, in these sections. */
type Touched = (verb: 'write' | 'delete', ...sections: Section[]) => Set<string>;

function* dialectHazards({ backup, state: { facts } }: Comparison, touched: Touched): Generator<Hazard> {
  const routing = touched(
    'write',
    'diverts',
    'addressSettings',
    'securitySettings',
    'effectiveSettings',
    'effectiveGrants',
  );
  yield* unknownWildcards(facts, [...routing]);
  if (backup.wildcards && facts.knowsWildcards && !isSameSyntax(backup.wildcards, facts.wildcards)) {
    const message = `The backup's broker has ${describeWildcards(backup.wildcards)}. This one has ${describeWildcards(facts.wildcards)}, so names and matches would mean other addresses. Give it the same <wildcard-addresses> first.`;
    yield hazard('BLOCKING', 'WILDCARD_SYNTAX', message);
  }
  if (keepsDestroyedDiverts(facts) && touched('write', 'diverts').size + touched('delete', 'diverts').size > 0) {
    const message = `${DIVERTS_COME_BACK} So a restored divert can never be removed, and a pruned one returns.`;
    yield hazard('HARMFUL', 'OLD_VERSION', message);
  }
}

function* settingHazards({ backup, state }: Comparison, touched: Touched): Generator<Hazard> {
  const entries = [...touched('write', 'addressSettings', 'securitySettings', 'effectiveSettings', 'effectiveGrants')];
  if (entries.length > 0) {
    const message = `Settings are written for ${someOf(entries)}; for an address, only if no restored match gives it the backup's values. Such an entry outlives restarts, and masks broker.xml's for the same match, later edits included. Tapline does not own it.`;
    yield hazard('NOTICE', 'REPLACES_ENTRY', message);
  }
  const { Version } = state.facts;
  const all = [...backup.effectiveSettings, ...backup.addressSettings.map(({ values }) => values)];
  const ignored = [...new Set(all.flatMap((values) => unwritableKeys(values, state.facts)))].sort();
  if (ignored.length > 0) {
    const message = `Artemis ${Version} ignores ${someOf(ignored)}, or Tapline does not know them. They are neither written nor compared.`;
    yield hazard('HARMFUL', 'IGNORED_SETTING', message);
  }
}

function* grantHazards({ backup, state }: Comparison, touched: Touched): Generator<Hazard> {
  const [matches, addresses] = [touched('write', 'securitySettings'), touched('write', 'effectiveGrants')];
  const { wildcards } = state.facts;
  const saved = new Set(backup.addresses.map(({ name }) => name));
  const others = [...state.addresses.keys()].filter((name) => !saved.has(name));
  const entries: { name: string; grants: Grant[]; shownAt: string[] }[] = [
    ...backup.securitySettings
      .filter(({ name }) => matches.has(name))
      .map((entry) => ({
        ...entry,
        shownAt: [
          probeAddress(entry.name, wildcards),
          ...others.filter((other) => matchesAddress(entry.name, other, wildcards)),
        ],
      })),
    ...backup.addresses
      .filter(({ name }) => addresses.has(name))
      .map(({ name, grants }) => ({ name, grants: backup.effectiveGrants[grants] ?? [], shownAt: [name] })),
  ];
  const losses = entries
    .map(({ name, grants, shownAt }) => {
      const held = shownAt.flatMap((address) => state.grants.get(address) ?? []);
      return { name, lost: grantsBeyond(held, grants) };
    })
    .filter(({ lost }) => lost.length > 0);
  if (losses.length > 0) {
    const lost = grantsBeyond(
      losses.flatMap((loss) => loss.lost),
      [],
    );
    const message = `The narrowest match alone decides, so under ${someOf(losses.map(({ name }) => name))} roles lose what they have now: ${inWords(lost)}.`;
    yield hazard('HARMFUL', 'LOCKS_OUT_ROLES', message);
  }
  for (const grants of new Set(entries.map((entry) => entry.grants))) yield* quirkHazards(grants);
}

function* queueHazards({ backup, state }: Comparison, touched: Touched): Generator<Hazard> {
  const written = touched('write', 'queues');
  const narrowed = backup.queues.filter((queue) => {
    const found = written.has(queue.name) && state.queues.get(queue.name);
    const keys = found ? differingKeys(queue, found.queue) : [];
    return (
      (keys.includes('filter') && queue.filter !== null) ||
      (keys.includes('ringSize') && queue.ringSize !== '-1') ||
      (keys.includes('purgeOnNoConsumers') && queue.purgeOnNoConsumers) ||
      (keys.includes('enabled') && !queue.enabled)
    );
  });
  if (narrowed.length > 0) {
    const message = `With the backup's filter, ringSize, purgeOnNoConsumers or enabled, these queues can drop messages that they keep now: ${someOf(narrowed.map(({ name }) => name))}.`;
    yield hazard('HARMFUL', 'QUEUE_DROPS_MESSAGES', message);
  }
}

function* pruneHazards({ state, force }: Comparison, touched: Touched): Generator<Hazard> {
  const inUse = [...touched('delete', 'queues')].filter((name) => state.queues.get(name)?.isInUse);
  if (inUse.length === 0) return;
  const queues = `Pruning would delete queues that have messages or consumers: ${someOf(inUse)}.`;
  yield force
    ? hazard('NOTICE', 'QUEUE_IN_USE', `${queues} Their messages are lost.`)
    : hazard('BLOCKING', 'QUEUE_IN_USE', `${queues} Empty them and stop their consumers, or set \`force\`.`);
}

function rowOf(divert: Divert): DivertRow {
  return {
    UniqueName: divert.name,
    RoutingName: divert.routingName ?? divert.name,
    Address: divert.address,
    ForwardingAddress: divert.forwardingAddress,
    Filter: divert.filter,
    Exclusive: divert.exclusive,
    RoutingType: divert.routingType,
    TransformerClassName: null,
    TransformerProperties: null,
    RetroactiveResource: false,
  };
}

/** Each divert that is written, judged as an install would be, on the broker as the restore leaves it. */
function* routingHazards({ backup, state }: Comparison, touched: Touched): Generator<Hazard> {
  const [written, deleted] = [touched('write', 'diverts'), touched('delete', 'diverts')];
  const coming = backup.diverts.filter(({ name }) => written.has(name));
  const staying = [...state.diverts.values()].map(({ divert }) => divert);
  const rows = [...staying.filter(({ name }) => !written.has(name) && !deleted.has(name)), ...coming].map(rowOf);
  const pruned = touched('delete', 'queues');
  const kept = [...state.queues.values()].map(({ queue }) => queue).filter(({ name }) => !pruned.has(name));
  const queues = [...backup.queues, ...kept];
  const saved = new Map(backup.addresses.map((address) => [address.name, address]));
  const bound = (name: string) => {
    const address = saved.get(name) ?? state.addresses.get(name);
    const BindingNames = queues.filter((queue) => queue.address === name).map((queue) => queue.name);
    return address ? { RoutingTypes: address.routingTypes, BindingNames } : null;
  };
  const settings = (name: string) =>
    backup.effectiveSettings[saved.get(name)?.settings ?? -1] ?? state.settings.get(name) ?? {};
  const diverts = new DivertIndex(rows, state.facts.wildcards);
  const loops = diverts.leadingToLoops([]);
  for (const divert of coming) {
    const others = rows.filter(({ UniqueName }) => UniqueName !== divert.name);
    const hazards = [
      ...divertHazards(divert, {
        facts: state.facts,
        diverts,
        mayLoop: loops.has(divert.forwardingAddress),
        sourceBindings: bound(divert.address)?.BindingNames ?? null,
        target: bound(divert.forwardingAddress),
        sourceSettings: settings(divert.address),
        targetSettings: settings(divert.forwardingAddress),
      }),
      ...starvedTaps(divert, others),
    ];
    const found = state.diverts.get(divert.name);
    const fixed = found ? fixedChanges(divertObject(divert), divertObject(found.divert), state.facts) : [];
    if (fixed.length > 0) {
      const message = `The broker cannot change ${fixed.join(', ')} in place, so it is destroyed and made again. What is sent in that moment is not diverted.`;
      hazards.push(hazard('HARMFUL', 'DIVERT_RECREATED', message));
    }
    yield* hazards.map((each) => ({ ...each, message: `Divert ${JSON.stringify(divert.name)}: ${each.message}` }));
  }
}

export function restoreHazards(comparison: Comparison, changes: readonly Change[]): Hazard[] {
  const touched: Touched = (verb, ...sections) =>
    new Set(
      changes
        .filter(({ section, write }) => write && sections.includes(section))
        .filter(({ action }) => (action === 'DELETE') === (verb === 'delete'))
        .map(({ name }) => name),
    );
  const checks = [dialectHazards, settingHazards, grantHazards, queueHazards, pruneHazards, routingHazards];
  const hazards = checks.flatMap((check) => [...check(comparison, touched)]);
  if (!comparison.state.facts.PersistenceEnabled) {
    const message = 'The broker has persistence off, so a restart loses all that is restored.';
    hazards.push(hazard('NOTICE', 'NO_PERSISTENCE', message));
  }
  return hazards;
}
