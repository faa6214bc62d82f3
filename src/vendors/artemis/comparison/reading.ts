import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { ArtemisNode } from '../node.ts';
import type { Divert } from '../routing/divert-model.ts';
import { divertFrom, listDiverts } from '../routing/read-diverts.ts';

/** Keeps one bulk request short, so that a large file does not hold up the reconciler's. */
const PROBES_AT_ONCE = 500;

export async function readOperatorsDiverts(node: ArtemisNode): Promise<Divert[]> {
  return (await listDiverts(node))
    .filter((row) => !row.RetroactiveResource && !row.UniqueName.startsWith(RESERVED_PREFIX))
    .map(divertFrom);
}

/** Reads each address once, and gives a look-up for those. */
export async function readAt<Value>(
  addresses: Iterable<string>,
  read: (address: string) => Promise<Value>,
): Promise<(address: string) => Value> {
  const all = [...new Set(addresses)];
  const values = new Map<string, Value>();
  for (let start = 0; start < all.length; start += PROBES_AT_ONCE) {
    const batch = all.slice(start, start + PROBES_AT_ONCE);
    await Promise.all(batch.map(async (address) => values.set(address, await read(address))));
  }
  return (address) => values.get(address) as Value;
}
