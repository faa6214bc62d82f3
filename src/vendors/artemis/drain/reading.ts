import { isDeepStrictEqual } from 'node:util';
import { Failure } from '../../../model/failure.ts';
import type { Tap } from '../../../model/resource.ts';
import type { BrokerObject } from '../../../port/broker.ts';
import { sourceAddress } from '../../../port/registry.ts';
import { type Identities, readCluster, untappedMembers } from '../cluster.ts';
import { type Answer, read } from '../jolokia/protocol.ts';
import type { ArtemisNode, NodeFacts } from '../node.ts';
import {
  byName,
  DIVERTS,
  DivertBindings,
  type DivertRow,
  exclusiveDivertsOn,
  readBindings,
} from '../routing/read-diverts.ts';
import { foundDivert, type QueueRow } from '../taps/found.ts';
import { JOURNAL_ATTRIBUTES, type JournalFacts, journalRecordLimit } from '../taps/journal.ts';
import type { TapNames } from '../taps/names.ts';
import { tapDiverts } from '../taps/recipe.ts';
import { artemisSource } from '../taps/source.ts';

/** What one bulk request shows of a tap on a node. Counters run from the broker's start or the queue's creation. */
export interface Reading {
  /** The gateway's clock before and after the request. */
  startedAt: number;
  endedAt: number;
  /** The configured name of the node that answered. */
  node: string;
  identity: string;
  uptimeMs: number;
  queueId: string;
  added: number;
  /** Copies in the queue, those in delivery included; less one for each time an unreadable copy was killed again. */
  held: number;
  /** Those of them that the broker holds back until their message is due. */
  scheduled: number;
  /** With no consumer attached: whether the queue has ever failed to convert a copy. */
  hasUnreadable: boolean;
  acknowledged: number;
  expired: number;
  killed: number;
  /** No counter shows ring evictions, and the others move while they are read; the truth lies in this range. */
  evicted: { low: number; high: number };
  /** Routed to the tap but not in its queue: dropped, or part of a transaction that is open or was rolled back. */
  unadded: { low: number; high: number };
  /** How much of its size limit the tap's address uses. */
  fill: 'empty' | 'partial' | 'full';
  /** Sends that were too close to the journal's record limit to be copied. */
  skipped: number;
  /**
   * How many more messages the source has counted than the tap's `tapped`; the truth lies in this range. Null unless
   * the tap should get all: a filter leaves some out, and in a cluster the source also counts what other nodes pass on.
   */
  sourceLead: { low: number; high: number; tapped: number } | null;
  /** Why other members of the cluster may be taking messages that no tap sees. */
  untapped: string[];
  /**
   * The copying diverts' filters while both are bound, intact and not starved, and the queue takes all; otherwise
   * null. The counting divert's follows while that works too.
   */
  filters: string[] | null;
  /** Those of the tap's present spec. */
  wantedFilters: string[];
  bindingIds: string[];
}

type Settled = Record<'MessagesAcknowledged' | 'MessagesExpired' | 'MessagesKilled', number>;
const SETTLED: (keyof Settled)[] = ['MessagesAcknowledged', 'MessagesExpired', 'MessagesKilled'];

type Arrivals = Record<'RoutedMessageCount' | 'UnRoutedMessageCount', number>;
/** Which of the two counts a message that reaches no queue depends on the version, and on wildcard subscribers. */
const ARRIVALS: (keyof Arrivals)[] = ['RoutedMessageCount', 'UnRoutedMessageCount'];

function total(counters: Record<string, number> | null): number {
  return Object.values(counters ?? {}).reduce((sum, count) => sum + count, 0);
}

function arrivals(...addresses: Answer[]): number {
  return addresses.reduce((sum, address) => sum + total(address.optional<Arrivals>()), 0);
}

function isStarved(tap: Tap, diverts: readonly DivertRow[], { wildcards }: NodeFacts): boolean {
  const isAccepted = tap.acceptedHazards.includes('PARTLY_DIVERTED');
  return exclusiveDivertsOn(sourceAddress(tap.spec), diverts, wildcards).some(
    (divert) => !(isAccepted && divert.Filter),
  );
}

function fillOf(bytes: number, maxBytes: number): Reading['fill'] {
  if (bytes <= 0) return 'empty';
  return bytes < maxBytes ? 'partial' : 'full';
}

export async function takeReading(
  node: ArtemisNode,
  names: TapNames,
  tap: Tap,
  identities: () => Identities,
): Promise<Reading> {
  const startedAt = Date.now();
  const { facts, answers } = await node.query((mbeans) => {
    const queue = mbeans.multicastQueue(names.address, names.queue);
    const source = mbeans.address(sourceAddress(tap.spec));
    return {
      queueId: read(queue, 'ID'),
      sourceBefore: read(source, ARRIVALS),
      skippedBefore: read(mbeans.address(names.counter), ARRIVALS),
      routedBefore: read(mbeans.address(names.address), ARRIVALS),
      addressSize: read(mbeans.address(names.address), 'AddressSize'),
      addedBefore: read(queue, 'MessagesAdded'),
      settledBefore: read(queue, SETTLED),
      held: read(queue, 'MessageCount'),
      settledAfter: read(queue, SETTLED),
      addedAfter: read(queue, 'MessagesAdded'),
      scheduled: read(queue, 'ScheduledCount'),
      delivering: read(queue, 'DeliveringCount'),
      settings: read(queue, ['Filter', 'Enabled', 'PurgeOnNoConsumers', 'LastValue', 'LastValueKey']),
      routedAfter: read(mbeans.address(names.address), ARRIVALS),
      skipped: read(mbeans.address(names.counter), ARRIVALS),
      ...readCluster(mbeans),
      journal: read(mbeans.broker, JOURNAL_ATTRIBUTES),
      ...readBindings(mbeans, sourceAddress(tap.spec)),
      diverts: DIVERTS.rows(mbeans),
      sourceAfter: read(source, ARRIVALS),
    };
  });
  const queueId = answers.queueId.optional<number | bigint>();
  if (queueId === null) throw new Failure('BROKER_UNREACHABLE', "The tap's queue is not on the broker.");

  const [added, addedAfter] = [answers.addedBefore.value<number>(), answers.addedAfter.value<number>()];
  const held = answers.held.value<number>();
  const settled = answers.settledAfter.value<Settled>();
  const evicted = {
    low: added - held - total(settled),
    high: addedAfter - held - total(answers.settledBefore.value<Settled>()),
  };

  const diverts = answers.diverts.matches<DivertRow>();
  const bindings = new DivertBindings(answers, diverts);
  const limit = journalRecordLimit(facts, answers.journal.value<JournalFacts>());
  const { copying, counting } = tapDiverts(names, tap.spec, limit);
  const rowOf = ({ name }: BrokerObject): DivertRow | undefined => byName(diverts).get(name);
  const isIntact = (divert: BrokerObject): boolean => {
    const row = rowOf(divert);
    return isDeepStrictEqual({ ...(row && foundDivert(row, bindings).spec), filter: divert.spec.filter }, divert.spec);
  };
  const { Filter, Enabled, PurgeOnNoConsumers, LastValue, LastValueKey } = answers.settings.value<QueueRow>();
  const isLastValue = LastValue || Boolean(LastValueKey);
  const takesAll = !Filter && Enabled && !PurgeOnNoConsumers && !isLastValue;
  const isWorking = takesAll && copying.every(isIntact) && !isStarved(tap, diverts, facts);
  const skipped = answers.skipped.optional<Arrivals>();
  const working = [...copying, ...counting.filter((divert) => skipped && isIntact(divert))];
  const filters = isWorking ? working.map((divert) => rowOf(divert)?.Filter ?? '') : null;
  const wantedFilters = [...copying, ...counting].map(({ spec }) => String(spec.filter));

  // A replicating pair is a cluster of one.
  const isAlone = !answers.isClustered.value<boolean>() || new Set(identities().filter(Boolean)).size === 1;
  const getsAll = artemisSource(tap.spec).filter === null && isAlone;
  const tapped = arrivals(answers.routedAfter, answers.skipped);
  const sourceLead = {
    low: arrivals(answers.sourceBefore) - tapped,
    high: arrivals(answers.sourceAfter) - arrivals(answers.routedBefore, answers.skippedBefore),
    tapped,
  };

  return {
    startedAt,
    endedAt: Date.now(),
    node: node.name,
    identity: facts.NodeID,
    uptimeMs: facts.UptimeMillis,
    queueId: String(queueId),
    added,
    held,
    scheduled: answers.scheduled.value<number>(),
    hasUnreadable: answers.delivering.value<number>() < 0,
    acknowledged: settled.MessagesAcknowledged,
    expired: settled.MessagesExpired,
    killed: settled.MessagesKilled,
    // A last-value queue's count leaves out the copies that it replaced or is delivering. Its time is an absence.
    evicted: isLastValue ? { low: 0, high: 0 } : evicted,
    unadded: {
      low: answers.routedBefore.value<Arrivals>().RoutedMessageCount - addedAfter,
      high: answers.routedAfter.value<Arrivals>().RoutedMessageCount - added,
    },
    fill: fillOf(answers.addressSize.value<number>(), tap.spec.buffer.maxBytes),
    skipped: total(skipped),
    untapped: untappedMembers(answers, identities()),
    sourceLead: getsAll && isDeepStrictEqual(filters, wantedFilters) ? sourceLead : null,
    filters,
    wantedFilters,
    bindingIds: bindings.idsOf(working.map(({ name }) => name)),
  };
}
