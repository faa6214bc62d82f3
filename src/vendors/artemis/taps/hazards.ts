import { type Hazard, hazard, invalidField } from '../../../model/hazard.ts';
import type { Resource, Tap } from '../../../model/resource.ts';
import type { TapSpec } from '../../../model/tap.ts';
import type { Wildcards } from '../../../model/wildcards.ts';
import { sourceAddress } from '../../../port/registry.ts';
import { addressProblem } from '../address-names.ts';
import type { Dialect } from '../dialect.ts';
import { checkFilter } from '../filter/filter.ts';
import { slipIn } from '../filter/slips.ts';
import { isVersionBefore, type NodeFacts } from '../node.ts';
import { type DivertRow, exclusiveDivertsOn } from '../routing/read-diverts.ts';
import { missingAddress } from '../suggest-address.ts';
import { awaited } from '../topology/model.ts';

export interface BrokerTraits extends NodeFacts {
  isSecured: boolean;
  globalMaxBytes: number;
  hasMirror: boolean;
}

export interface SourceTraits {
  /** Null if the address exists; otherwise those that do. */
  otherAddresses: readonly string[] | null;
  settings: Record<string, unknown>;
  /** All of the node's diverts. */
  diverts: readonly DivertRow[];
}

function starvation(divert: DivertRow, source: string): Hazard {
  const taker = `The exclusive divert ${JSON.stringify(divert.UniqueName)}`;
  const remedy = `Tap its target, ${JSON.stringify(divert.ForwardingAddress)}, or make that divert non-exclusive.`;
  if (!divert.Filter) {
    return hazard(
      'BLOCKING',
      'EXCLUSIVE_DIVERT',
      `${taker} takes every message of ${source} before a tap sees it. ${remedy}`,
    );
  }
  return hazard(
    'HARMFUL',
    'PARTLY_DIVERTED',
    `${taker} takes the messages of ${source} that match ${JSON.stringify(divert.Filter)} before a tap sees them. ${remedy}`,
  );
}

function* sourceHazards(address: string, broker: BrokerTraits, traits: SourceTraits): Generator<Hazard> {
  const { otherAddresses, settings, diverts } = traits;
  const source = JSON.stringify(address);
  yield* exclusiveDivertsOn(address, diverts, broker.wildcards).map((divert) => starvation(divert, source));
  if (settings.sendToDLAOnNoRoute === true && isVersionBefore(broker.Version, 2, 57)) {
    yield hazard(
      'BLOCKING',
      'DISABLES_NO_ROUTE_DEAD_LETTERS',
      `${source} has send-to-dla-on-no-route, and on Artemis ${broker.Version} a tap counts as a route: messages that reach no queue are no longer dead-lettered. Upgrade to 2.57 or later, or switch that setting off.`,
    );
  }
  if (otherAddresses) {
    const message = `${missingAddress(address, otherAddresses)} The tap does not create it, and starts copying once it is there.`;
    yield { ...hazard('NOTICE', 'SOURCE_MISSING', message), awaits: awaited.address(address) };
  }
  if (settings.autoDeleteAddresses !== false) {
    yield hazard(
      'NOTICE',
      'SOURCE_PINNED',
      `While the tap is there, ${source} is not auto-deleted and can be deleted only by force. Its queues are unaffected.`,
    );
  }
  if (settings.configDeleteDiverts === 'FORCE') {
    yield hazard(
      'NOTICE',
      'DELETED_ON_RELOAD',
      `${source} has config-delete-diverts FORCE, so each reload or restart deletes the tap's diverts. A running gateway puts them back, after a gap. Set it to OFF for this address to avoid that.`,
    );
  }
  if (settings.deadLetterAddress === address || settings.expiryAddress === address) {
    yield hazard(
      'NOTICE',
      'DEAD_LETTER_SOURCE',
      `${source} takes dead or expired messages. Their copies do not say where they were first sent; only the message in its queue does.`,
    );
  }
}

function* brokerHazards(spec: TapSpec, broker: BrokerTraits): Generator<Hazard> {
  if (broker.hasMirror) {
    yield isVersionBefore(broker.Version, 2, 56)
      ? hazard(
          'HARMFUL',
          'MIRRORED_BROKER',
          `This broker has an AMQP mirror. On Artemis ${broker.Version}, a large copy that a full tap drops can stop all mirroring until a restart (ARTEMIS-6146). Upgrade to 2.56 or later, or leave addresses that start with tapline. out of the mirror.`,
        )
      : hazard(
          'NOTICE',
          'MIRRORED_BROKER',
          "This broker has an AMQP mirror, which gets the tap's copies but not its settings or grants. Leave addresses that start with tapline. out of the mirror.",
        );
  }
  if (broker.globalMaxBytes > 0 && spec.buffer.maxBytes > broker.globalMaxBytes / 2) {
    yield hazard(
      'HARMFUL',
      'LARGE_BUFFER',
      `A full buffer of ${spec.buffer.maxBytes} bytes takes over half of the broker's global-max-size of ${broker.globalMaxBytes}, so production addresses would page or block sooner. Lower buffer.maxBytes.`,
    );
  }
  if (!broker.isSecured) {
    yield hazard(
      'NOTICE',
      'SECURITY_DISABLED',
      "The broker has security off, so anyone who can connect can read the tap's queue, as they can the source.",
    );
  }
  if (!broker.PersistenceEnabled) {
    yield hazard(
      'NOTICE',
      'NO_PERSISTENCE',
      'The broker has persistence off, so a restart or reload takes the tap and its buffer. A running gateway puts it back, after a gap.',
    );
  }
}

/** What a tap changes for production, and what would keep it from working. */
export function tapHazards(spec: TapSpec, broker: BrokerTraits, source: SourceTraits): Hazard[] {
  return [...sourceHazards(sourceAddress(spec), broker, source), ...brokerHazards(spec, broker)];
}

export function filterChangeHazards({ takesDivertJson }: Dialect, { spec }: Tap, previous: Resource | null): Hazard[] {
  if (takesDivertJson || previous?.kind !== 'TAP' || previous.intent !== 'present') return [];
  const message =
    "This version of Artemis cannot change a divert's filter safely, so the tap's diverts are made again, one after the other. What is sent meanwhile may not be copied, and gaps cover that time.";
  return previous.spec.source.artemis?.filter === spec.source.artemis?.filter
    ? []
    : [hazard('NOTICE', 'DIVERT_RECREATED', message)];
}

export function validateTap(spec: TapSpec, wildcards: Wildcards): Hazard[] {
  if (!spec.source.artemis) {
    const message = 'This broker is Artemis, so the source must be `artemis`, with an address.';
    return [invalidField('WRONG_SOURCE_KIND', 'source', message)];
  }
  const { address, filter } = spec.source.artemis;
  const hazards: Hazard[] = [];
  const [code, why] = addressProblem(address, wildcards) ?? [];
  if (code) {
    const message = `The address ${JSON.stringify(address.slice(0, 200))} cannot be tapped. ${why}`;
    hazards.push(invalidField(code, 'source.artemis.address', message));
  }
  const checked = filter === null ? null : checkFilter(filter);
  const problem = checked && ('problem' in checked ? checked.problem : slipIn(checked.filter, false));
  if (problem) {
    const message = `The filter is not valid. ${problem}`;
    hazards.push(invalidField('INVALID_FILTER', 'source.artemis.filter', message));
  }
  return hazards;
}
