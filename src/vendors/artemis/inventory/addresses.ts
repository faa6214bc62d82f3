import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import type { AddressItem, RoutingType } from './model.ts';
import { type Pattern, readPattern } from './patterns.ts';

const FLAGS = ['Temporary', 'Internal', 'Paused', 'Paging'] as const;
const COUNTS = ['MessageCount', 'AddressSize', 'RoutedMessageCount', 'UnRoutedMessageCount', 'NumberOfPages'] as const;

type AddressRow = { Address: string; RoutingTypes: RoutingType[] } & Record<(typeof FLAGS)[number], boolean> &
  Record<(typeof COUNTS)[number], number | bigint>;

function addressFrom(row: AddressRow): AddressItem {
  return {
    name: row.Address,
    routingTypes: row.RoutingTypes.toSorted(),
    temporary: row.Temporary,
    internal: row.Internal,
    paused: row.Paused,
    paging: row.Paging,
    counters: {
      messageCount: BigInt(row.MessageCount),
      sizeBytes: BigInt(row.AddressSize),
      routedMessageCount: BigInt(row.RoutedMessageCount),
      unroutedMessageCount: BigInt(row.UnRoutedMessageCount),
      pageCount: BigInt(row.NumberOfPages),
    },
  };
}

export function addressesStarting(prefix: string, attributes: readonly string[] = []): Pattern {
  return {
    what: 'addresses',
    rows: (mbeans) => read(mbeans.addressesStarting(prefix), ['Address', ...attributes]),
    key: 'Address',
    names: 'AddressNames',
    covers: (name) => name.startsWith(prefix),
  };
}

/** From the MBeans, since `listAddresses` has no counters on 2.40. */
export async function listAddresses(node: ArtemisNode, name = ''): Promise<AddressItem[]> {
  const rows = await readPattern<AddressRow>(node, addressesStarting(name, ['RoutingTypes', ...FLAGS, ...COUNTS]));
  return rows.map(addressFrom);
}
