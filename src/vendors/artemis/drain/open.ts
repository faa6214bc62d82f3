import type { Drain, DrainRequest } from '../../../port/drain.ts';
import { openPastStaleConsumer } from '../../../port/eviction.ts';
import type { Identities } from '../cluster.ts';
import type { ArtemisNode } from '../node.ts';
import { type TapNames, tapNames } from '../taps/names.ts';
import { latestCheckpoint } from './checkpoint.ts';
import { ArtemisDrain } from './drain.ts';
import { evictGateway, isOccupied } from './evict.ts';
import { Inbox } from './inbox.ts';
import { attach } from './link.ts';
import { type Reading, takeReading } from './reading.ts';

export interface DrainOptions {
  installationId: string;
  maxBodyBytes: number;
  /** How often an idle tap's counters are read. */
  idleCountMs: number;
}

/** Kept of each delivery beside its body, for the sections that come before it. */
const HEADER_BYTES = 1024 * 1024;
const FIRST_COPY_MS = 1000;

/**
 * Attaches, and lets the first copies come before anything is counted. Repeats come first, so their number is known by
 * then; and copies in delivery leave room in the ring, so eviction pauses and the count holds still.
 */
async function openOn(
  node: ArtemisNode,
  names: TapNames,
  request: DrainRequest,
  options: DrainOptions,
  identities: () => Identities,
): Promise<Drain> {
  const read = (): Promise<Reading> => takeReading(node, names, request.tap(), identities);
  // Attaching to a queue that is not there could create it.
  const before = await read();
  const { identity, queueId, held } = before;

  const inbox = new Inbox({ tapPrefix: names.prefix, maxBodyBytes: options.maxBodyBytes });
  const link = await attach(node.amqp, names.target, options.maxBodyBytes + HEADER_BYTES, (copy) =>
    inbox.receive(copy),
  );
  try {
    const resume = await request.resume();
    const previous = latestCheckpoint(resume.checkpoints, request.node, identity);
    // A message id is unique within one journal; a new queue cannot hold an old one's copies.
    const scope = `${identity}:${queueId}`;
    inbox.open(link, await resume.receipts(scope), previous ? held : 0);
    for (let seen = -1; inbox.arrived > seen && inbox.arrived === inbox.repeats && inbox.arrived < held; ) {
      seen = inbox.arrived;
      await inbox.alarm.wait(FIRST_COPY_MS, request.signal);
    }
    const attachment = { link, inbox, read, scope, before };
    return new ArtemisDrain(attachment, previous, request, options.idleCountMs);
  } catch (error) {
    await link.close();
    throw error;
  }
}

export async function openDrain(
  node: ArtemisNode,
  request: DrainRequest,
  options: DrainOptions,
  identities: () => Identities,
): Promise<Drain> {
  const { facts } = await node.query(() => ({}));
  const names = tapNames(options.installationId, request.tap().id, facts.NodeID);
  return openPastStaleConsumer(request, {
    open: () => openOn(node, names, request, options, identities),
    isOccupied,
    evict: (write) => evictGateway(node, names, write),
  });
}
