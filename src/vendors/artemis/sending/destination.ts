import type { Maybe } from '../../../model/input.ts';
import type { DestinationKind } from '../../../port/sending.ts';
import type { RoutingType } from '../inventory/model.ts';
import { addressPart } from '../places.ts';

export interface ArtemisDestination {
  address: string;
  routingType: RoutingType | null;
}

export const destination: DestinationKind<ArtemisDestination, { address: string; routingType?: Maybe<RoutingType> }> = {
  parse: ({ address, routingType = null }) => ({ address, routingType }),
  keys: ['address', 'routingType'],
  facts: ({ address }) => ({
    kind: 'ADDRESS',
    name: address,
    vhost: null,
    routingKey: null,
    placeName: addressPart(address),
    description: `address ${JSON.stringify(address)}`,
  }),
};
