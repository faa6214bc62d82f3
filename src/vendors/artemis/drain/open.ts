import type { CaptureOptions, Drain, DrainRequest } from '../../../port/drain.ts';
import { openPastStaleConsumer } from '../../../port/eviction.ts';
import type { Identities } from '../cluster.ts';
import type { ArtemisNode } from '../node.ts';
import { type TapNames, tapNames } from '../taps/names.ts';
import { latestCheckpoint } from './checkpoint.ts';
import { ArtemisDrain } from './drain.ts';
import { evictGateway, isOccupied } from './evict.ts';
import { attach } from './link.ts';
import { type Reading, takeReading } from './reading.ts';
import { Receiver } from './receiver.ts';
import { releaseScheduled } from './scheduled.ts';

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
  options: CaptureOptions,
  identities: () => Identities,
): Promise<Drain> {
  const read = (): Promise<Reading> => takeReading(node, names, request.tap(), identities);
  const release = (reading: Reading): Promise<void> =>
    releaseScheduled(node, names, reading, request.tap().spec.buffer.maxMessages);
  // Attaching to a queue that is not there could create it.
  const before = await read();
  const { identity, queueId, held } = before;

  const receiver = new Receiver({ tapPrefix: names.prefix, maxBodyBytes: options.maxBodyBytes });
  const { inbox } = receiver;
  const link = await attach(node.amqp, { address: names.target }, options.maxBodyBytes + HEADER_BYTES, (copy) =>
    receiver.receive(copy),
  );
  try {
    const resume = await request.resume();
    const previous = latestCheckpoint(resume.checkpoints, request.node, identity);
    // A message id is unique within one journal; a new queue cannot hold an old one's copies.
    const scope = `${identity}:${queueId}`;
    receiver.open(link, await resume.storedIds(scope), previous ? held : 0);
    for (let seen = -1; inbox.arrived > seen && inbox.arrived === receiver.repeats && inbox.arrived < held; ) {
      seen = inbox.arrived;
      await inbox.alarm.wait(FIRST_COPY_MS, request.signal);
    }
    return new ArtemisDrain(
      { link, receiver, read, releaseScheduled: release, scope, before },
      previous,
      request,
      options.idleCountMs,
    );
  } catch (error) {
    await link.close();
    throw error;
  }
}

export async function openDrain(
  node: ArtemisNode,
  request: DrainRequest,
  options: CaptureOptions,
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
