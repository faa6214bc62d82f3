import { messageOf } from '../../../model/failure.ts';
import type { Tap } from '../../../model/resource.ts';
import { CLIENT_NAME } from '../../../port/eviction.ts';
import type { BrokerWrite } from '../../../port/queues.ts';
import { remove, type TapParts } from '../taps/apply.ts';
import { rabbitSource } from '../taps/spec.ts';
import { queuesOf } from './reading.ts';

interface QueueDetails {
  consumer_details?: { channel_details?: { connection_name?: string } }[];
}

interface ConnectionDetails {
  client_properties?: { connection_name?: string };
}

export function isOccupied(error: unknown): boolean {
  return error instanceof Error && /in exclusive use/.test(messageOf(error.cause));
}

/** Each drain has a connection of its own, so closing that touches no other tap. */
export async function evictGateway(parts: TapParts, tap: Tap, write: BrokerWrite): Promise<boolean> {
  const { management } = parts;
  let hasEvicted = false;
  for (const { name } of await queuesOf(parts, tap)) {
    const queue = await management.get<QueueDetails>(['queues', rabbitSource(tap.spec).vhost, name]);
    // The statistics lag, so they may list a consumer that has left beside the present one.
    for (const connection of queue?.consumer_details?.map((each) => each.channel_details?.connection_name) ?? []) {
      const details = connection && (await management.get<ConnectionDetails>(['connections', connection]));
      if (!details || details.client_properties?.connection_name !== CLIENT_NAME) continue;
      await write(`close connection ${connection} of the last writer of queue ${JSON.stringify(name)}`, () =>
        remove(management, { path: ['connections', connection] }),
      );
      hasEvicted = true;
    }
  }
  return hasEvicted;
}
