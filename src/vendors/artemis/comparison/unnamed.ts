import { isDeepStrictEqual } from 'node:util';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { hasWildcard } from '../../../model/wildcards.ts';
import { settingOfUnknownOrigin } from './effects.ts';
import { differingKeys, type Fields, sideBySide } from './fields.ts';
import type { Layers } from './layers.ts';
import { type Difference, unverifiable } from './model.ts';
import { readAt } from './reading.ts';

/** The broker gives its own addresses settings that no file has. */
const NOT_OPERATORS = [RESERVED_PREFIX, '$', 'activemq.'];

/**
 * Finds matches that neither the file nor a record names. An existing address under the same known matches as one of
 * their probes must show what that probe does.
 */
export async function unnamedMatches(
  layers: Layers,
  existing: readonly string[],
  read: (address: string) => Promise<Fields>,
  isPersistent: boolean,
): Promise<Difference[]> {
  if (!layers.isClosed) return [];
  const pairs = existing
    .filter(
      (address) =>
        !NOT_OPERATORS.some((prefix) => address.startsWith(prefix)) && !hasWildcard(address, layers.wildcards),
    )
    .sort()
    .flatMap((address) => {
      const chain = layers.over(address);
      const probe = layers.compared.get(chain[0]?.match ?? layers.wildcards.anyWords)?.address;
      return probe && probe !== address && isDeepStrictEqual(layers.over(probe), chain) ? [{ address, probe }] : [];
    });
  const fieldsAt = await readAt(
    pairs.flatMap(({ address, probe }) => [address, probe]),
    read,
  );

  // One wildcard match shows at each of its addresses, and is one finding.
  const groups = new Map<string, { addresses: string[]; fields: Difference['fields'] }>();
  for (const { address, probe } of pairs) {
    const [file, running] = [fieldsAt(probe), fieldsAt(address)];
    const fields = sideBySide(differingKeys(file, running), { file, running, recorded: undefined });
    if (fields.length === 0) continue;
    const key = JSON.stringify(fields);
    const group = groups.get(key) ?? { addresses: [], fields };
    groups.set(key, group);
    group.addresses.push(address);
  }
  return [...groups.values()].map(({ addresses: [name = '', ...others], fields }) => {
    const where = others.length > 0 ? `This address and ${others.length} more have` : 'This address has';
    const message = `${where} values from a match that neither the file nor Tapline names.`;
    const effects = settingOfUnknownOrigin({ isPersistent, record: undefined }, false);
    return { ...unverifiable(layers.kind, name, message), state: 'ONLY_RUNNING', fields, ...effects };
  });
}
