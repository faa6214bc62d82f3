import { matchesAddress } from '../../../access/address-pattern.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { hasWildcard } from '../../../model/wildcards.ts';
import { isVersionBefore, type NodeFacts } from '../node.ts';
import type { SettingValues } from '../settings/address-settings.ts';
import { awaited } from '../topology/model.ts';
import { type DivertIndex, targetsIn } from './divert-index.ts';
import type { Divert } from './divert-model.ts';
import type { DivertRow } from './read-diverts.ts';

export interface DivertSurroundings {
  facts: NodeFacts;
  diverts: DivertIndex;
  /** False if no loop can be reached from its target. */
  mayLoop: boolean;
  /** Each is null if the address does not exist. */
  sourceBindings: string[] | null;
  target: { RoutingTypes: string[]; BindingNames: string[] } | null;
  sourceSettings: SettingValues;
  targetSettings: SettingValues;
}

/** The names of other diverts that lead from its target back to its source; null if none do. */
function pathBack(
  { name, address: source, forwardingAddress }: Divert,
  { diverts, facts }: DivertSurroundings,
  counts: (divert: DivertRow) => boolean,
): string[] | null {
  const paths = new Map<string, string[]>([[forwardingAddress, []]]);
  for (const [address, path] of paths) {
    if (matchesAddress(source, address, facts.wildcards)) return path;
    for (const divert of diverts.from(address).filter((each) => each.UniqueName !== name && counts(each))) {
      for (const target of targetsIn(divert)) if (!paths.has(target)) paths.set(target, [...path, divert.UniqueName]);
    }
  }
  return null;
}

function* loopHazards(divert: Divert, surroundings: DivertSurroundings): Generator<Hazard> {
  if (!surroundings.mayLoop) return;
  const { name, address, filter } = divert;
  const isUnconditional = ({ Filter, ForwardingAddress }: DivertRow): boolean =>
    !Filter && !ForwardingAddress.includes('::');
  const certain = filter ? null : pathBack(divert, surroundings, isUnconditional);
  const path = certain ?? pathBack(divert, surroundings, () => true);
  if (!path) return;
  const loop = `Messages would come back to ${JSON.stringify(address)} through ${[name, ...path].map((each) => JSON.stringify(each)).join(', ')}`;
  yield certain
    ? hazard('BLOCKING', 'DIVERT_LOOP', `${loop}, without end. Choose another target.`)
    : hazard(
        'HARMFUL',
        'DIVERT_LOOP',
        `${loop}. One that matches every filter on the way circles without end. Make sure that none can.`,
      );
}

function targetFault({ routingType }: Divert, { target }: DivertSurroundings): string | null {
  if (!target) return 'does not exist';
  const isTyped = routingType === 'ANYCAST' || routingType === 'MULTICAST';
  if (isTyped && !target.RoutingTypes.includes(routingType)) return `does not take ${routingType} messages`;
  // A topic without subscribers is in order.
  return target.BindingNames.length === 0 && !target.RoutingTypes.includes('MULTICAST') ? 'has no queue' : null;
}

function* targetHazards(divert: Divert, surroundings: DivertSurroundings): Generator<Hazard> {
  // Only an adopted divert has several targets, or a queue for one; what was read says nothing of those.
  if (/,|::/.test(divert.forwardingAddress)) return;
  const target = `The target ${JSON.stringify(divert.forwardingAddress)}`;
  const fault = targetFault(divert, surroundings);
  if (fault) {
    const { routingType, exclusive, forwardingAddress } = divert;
    const message =
      routingType !== 'STRIP'
        ? `${target} ${fault}. With routing type ${routingType} that fails the sends of CORE producers who may not create it, and the source does not get those messages either. Create its queue first.`
        : exclusive
          ? `${target} ${fault}, so what the divert takes is lost. Create its queue first.`
          : `${target} ${fault}, so the copies go nowhere until it has a queue. Producers are unaffected.`;
    yield {
      ...hazard(routingType === 'STRIP' && !exclusive ? 'NOTICE' : 'HARMFUL', 'TARGET_MISSING', message),
      awaits: awaited.target(forwardingAddress, routingType.endsWith('CAST') ? routingType : undefined),
    };
  }
  const policy = surroundings.targetSettings.addressFullMessagePolicy;
  if (policy === 'BLOCK' || policy === 'FAIL') {
    yield hazard(
      'HARMFUL',
      'TARGET_CAN_BLOCK',
      `${target} has address-full-policy ${policy}, so when it is full, producers of ${JSON.stringify(divert.address)} can be held up or refused. Give it PAGE or DROP.`,
    );
  }
}

function* sourceHazards(
  divert: Divert,
  { facts, diverts, sourceBindings, sourceSettings }: DivertSurroundings,
): Generator<Hazard> {
  const source = JSON.stringify(divert.address);
  const isOther = ({ UniqueName }: DivertRow): boolean => UniqueName !== divert.name;
  if (divert.exclusive) {
    const which = divert.filter ? 'The messages that match' : 'All messages';
    yield hazard(
      'HARMFUL',
      'TAKES_FROM_CONSUMERS',
      `The divert is exclusive. ${which} no longer reach the queues and non-exclusive diverts of ${source}. To copy them instead, make it non-exclusive.`,
    );
  } else {
    for (const { UniqueName } of diverts.exclusiveOn(divert.address).filter(isOther)) {
      yield hazard(
        'NOTICE',
        'EXCLUSIVE_DIVERT',
        `This divert does not see what the exclusive divert ${JSON.stringify(UniqueName)} takes from ${source}.`,
      );
    }
  }
  const routingName = divert.routingName ?? divert.name;
  const isShared = diverts
    .withRoutingName(routingName)
    .some((each) => isOther(each) && each.Address === divert.address);
  if (isShared || (routingName !== divert.name && sourceBindings?.includes(routingName))) {
    yield hazard(
      'HARMFUL',
      'TAKES_FROM_CONSUMERS',
      `A queue or divert of ${source} also has the routing name ${JSON.stringify(routingName)}, and the two would take turns at its messages. Choose another.`,
    );
  }
  if (!sourceBindings && !hasWildcard(divert.address, facts.wildcards)) {
    const message = `The address ${source} does not exist yet. Check its spelling: the divert does not create it.`;
    yield { ...hazard('NOTICE', 'SOURCE_MISSING', message), awaits: awaited.address(divert.address) };
  }
  if (!divert.exclusive && sourceSettings.sendToDLAOnNoRoute === true && isVersionBefore(facts.Version, 2, 57)) {
    yield hazard(
      'HARMFUL',
      'DISABLES_NO_ROUTE_DEAD_LETTERS',
      `${source} has send-to-dla-on-no-route, and on Artemis ${facts.Version} a divert counts as a route: messages that reach no queue are no longer dead-lettered.`,
    );
  }
  if (sourceSettings.configDeleteDiverts === 'FORCE') {
    yield hazard(
      'NOTICE',
      'DELETED_ON_RELOAD',
      `${source} has config-delete-diverts FORCE, so a reload or restart deletes this divert unless broker.xml has it. Add it there, or set OFF for this address.`,
    );
  }
}

/** What a divert does to production for as long as it is there. */
export function* divertHazards(divert: Divert, surroundings: DivertSurroundings): Generator<Hazard> {
  yield* loopHazards(divert, surroundings);
  yield* sourceHazards(divert, surroundings);
  yield* targetHazards(divert, surroundings);
}

/** Any installation's taps count. Later on it is the tap's status that shows this. */
export function starvedTaps({ address, exclusive }: Divert, diverts: readonly DivertRow[]): Hazard[] {
  const isTapped = diverts.some(
    ({ UniqueName, Address }) => Address === address && UniqueName.startsWith(RESERVED_PREFIX),
  );
  const message = `${JSON.stringify(address)} is tapped, and the tap does not see what an exclusive divert takes. Tap the divert's target instead.`;
  return exclusive && isTapped ? [hazard('HARMFUL', 'STARVES_TAP', message)] : [];
}
