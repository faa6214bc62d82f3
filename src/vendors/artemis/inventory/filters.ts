import type { Conditions } from '../../../queues/listing/filters.ts';
import { sourceOf, targetsOf } from '../places.ts';
import type { AddressItem, DivertItem, RoutingType, TopicSubscriptionItem } from './model.ts';

export const DIVERT_CONDITIONS: Conditions<DivertItem> = {
  address: (divert, wanted: string) => [divert.address, sourceOf(divert)].includes(wanted),
  forwardingAddress: (divert, wanted: string) => [divert.forwardingAddress, ...targetsOf(divert)].includes(wanted),
};

export const ADDRESS_CONDITIONS: Conditions<AddressItem> = {
  routingType: ({ routingTypes }, wanted: RoutingType) => routingTypes.includes(wanted),
};

export const SUBSCRIPTION_CONDITIONS: Conditions<TopicSubscriptionItem> = {
  unattendedFor: ({ unattendedSince: since }, leastMs: number) =>
    since instanceof Date && Date.now() - since.getTime() >= leastMs,
};
