import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { effectiveSettings } from '../settings/effective.ts';

/** Five minutes for 10,000 addresses, and no time to speak of for a few. */
const KEPT_MS_PER_ADDRESS = 30;
/** Lets other reads in between. */
const ADDRESSES_PER_CALL = 1000;

/**
 * Reads the dead-letter addresses of a node. Artemis lists no settings, so that takes a call for each of its addresses.
 * Callers therefore share a reading, for a time that grows with its cost.
 */
export function deadLetterAddressesOf(node: Pick<ArtemisNode, 'query'>): () => Promise<ReadonlySet<string>> {
  let last: Promise<ReadonlySet<string>> | undefined;
  let keptUntil = 0;

  async function readAll(): Promise<ReadonlySet<string>> {
    const { answers } = await node.query(({ broker }) => ({ names: read(broker, 'AddressNames') }));
    const names = answers.names.value<string[]>();
    const found = new Set<string>();
    for (let from = 0; from < names.length; from += ADDRESSES_PER_CALL) {
      const some = names.slice(from, from + ADDRESSES_PER_CALL).map((name) => effectiveSettings(node, name));
      for (const { deadLetterAddress } of await Promise.all(some))
        if (deadLetterAddress) found.add(String(deadLetterAddress));
    }
    keptUntil = Date.now() + names.length * KEPT_MS_PER_ADDRESS;
    return found;
  }

  return () => {
    if (last && Date.now() < keptUntil) return last;
    keptUntil = Number.POSITIVE_INFINITY;
    last = readAll().catch((error) => {
      last = undefined;
      throw error;
    });
    return last;
  };
}
