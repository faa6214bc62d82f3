import { graphql } from '../generated/gql.ts';
import type {
  AddressRoutingQuery,
  DivertPartsFragment,
  OwnedFragment,
  QueueCountsFragment,
} from '../generated/graphql.ts';
import { hrefOfResource } from '../resources/kinds.ts';
import { hrefOf, type Source } from '../routes.ts';
import { plural, present, words } from '../ui/format.ts';
import {
  type Box,
  type Holding,
  isWhole,
  queueFacts,
  type Routing,
  tapBox,
  troubled,
  withRecorded,
} from './picture.tsx';

export const AddressRouting = graphql(`
  query AddressRouting($broker: String!, $name: String!) {
    broker(name: $broker) {
      ... on ArtemisBroker {
        address(name: $name) {
          name routingTypes paging paused routedMessageCount
          ownership { ...Owned }
          queues(sortBy: MESSAGE_COUNT, direction: DESC) { totalCount unreadNodes nodes { ...QueueCounts filter ownership { ...Owned } } }
          divertsIn { totalCount unreadNodes nodes { ...DivertParts } }
          divertsOut { totalCount unreadNodes nodes { ...DivertParts } }
          taps { ...Owned spec { source { artemis { filter } } } }
          ownedAddressSettings { ...Owned brokerXml brokerXmlNotes }
          ownedSecuritySettings { ...Owned brokerXml brokerXmlNotes }
        }
      }
    }
    brokerResources(broker: $broker, search: $name, first: 1000) {
      pageInfo { hasNextPage }
      nodes {
        ownership {
          ...Owned
          ... on OwnedDivert { brokerXml brokerXmlNotes divert: spec { address forwardingAddress exclusive filter } }
          ... on OwnedArtemisQueue { queue: spec { address filter } }
        }
      }
    }
  }
  fragment DivertParts on Divert {
    name address forwardingAddress exclusive filter
    ownership { ...Owned ... on OwnedDivert { brokerXml brokerXmlNotes } }
  }
`);

type Divert = Omit<DivertPartsFragment, '__typename'> & { isAbsent?: boolean };
type Queue = Partial<Omit<QueueCountsFragment, '__typename'>> & {
  name: string;
  filter?: string | null;
  ownership?: OwnedFragment | null;
};

/** Unless `isRead`, an address that is null may exist all the same. */
export function addressRouting(
  { broker, name }: Source,
  data: AddressRoutingQuery,
  isRead: boolean,
): Routing | undefined {
  const address = data.broker && 'address' in data.broker ? data.broker.address : undefined;
  if (!address && !isRead) return;
  const records = present(...data.brokerResources.nodes.map(({ ownership }) => ownership));
  const ourDiverts = records.flatMap((each) =>
    'divert' in each ? { ...each.divert, name: each.name, ownership: each } : [],
  );
  const ourQueues = records.flatMap((each) =>
    'queue' in each && each.queue.address === name ? { ...each.queue, name: each.name, ownership: each } : [],
  );
  const ownership = address?.ownership ?? records.find((each) => each.kind === 'ADDRESS' && each.name === name);
  const taps = address?.taps?.filter(({ status }) => status.state !== 'STOPPED') ?? [];

  // A divert outlasts its address, so without the address nothing is known of it here.
  const inbound = withRecorded<Divert>(
    address?.divertsIn,
    ourDiverts.filter((each) => each.forwardingAddress === name),
  );
  // A tap's own diverts are drawn as the tap.
  const outbound = withRecorded<Divert>(
    address?.divertsOut,
    ourDiverts.filter((each) => each.address === name),
  ).filter((divert) => !taps.some(({ id }) => id === divert.ownership?.id));
  const queues = withRecorded<Queue>(address?.queues, ourQueues, !address || isWhole(address.queues));
  if (!address && !ownership && inbound.length + outbound.length + queues.length === 0) return;

  const linkTo = (other: string): string => hrefOf({ view: 'routing', broker, name: other });
  const pathOf = (divert: Divert): Box[] => [
    { ...divertBox(divert), href: divert.ownership ? hrefOfResource(broker, divert.ownership) : undefined },
    { kind: 'address', name: divert.forwardingAddress, href: linkTo(divert.forwardingAddress) },
  ];

  return {
    centre: {
      kind: 'address',
      name,
      owned: ownership,
      isAbsent: !address,
      facts: address
        ? present(
            address.routingTypes.map(words).join(', '),
            `${plural(address.routedMessageCount, 'message')} routed`,
            address.paging && 'paging',
            address.paused && 'paused',
          )
        : [],
    },
    inbound: inbound.map((divert) => ({
      ...divertBox(divert, `from ${divert.address}`),
      href: linkTo(divert.address),
    })),
    // The broker tries exclusive diverts first.
    outbound: [
      ...outbound.filter(({ exclusive }) => exclusive).map(pathOf),
      ...outbound.filter(({ exclusive }) => !exclusive).map(pathOf),
      ...taps.map((tap) => [tapBox(tap, tap.spec.source.artemis?.filter ?? 'no filter')]),
      ...queues.map((queue) => [
        {
          kind: 'queue',
          name: queue.name,
          href: hrefOf({ view: 'queue', broker, name: queue.name }),
          owned: queue.ownership,
          isAbsent: queue.isAbsent,
          facts: present(...(queue.isAbsent ? [] : queueFacts(queue)), queue.filter),
        },
      ]),
    ],
    holdings: present<Parameters<typeof holdingOf>[0]>(
      ownership,
      ...[...inbound, ...outbound].map((divert) => divert.ownership),
      ...taps,
      ...queues.map((queue) => troubled(queue.ownership)),
      ...(address?.ownedAddressSettings ?? []),
      ...(address?.ownedSecuritySettings ?? []),
    ).map(holdingOf),
    lists: address ? [address.queues, address.divertsIn, address.divertsOut] : [null],
    additions: [
      { verb: 'New', kind: 'DIVERT', input: { address: name } },
      { verb: 'New', kind: 'ARTEMIS_QUEUE', input: { address: name, routingType: address?.routingTypes[0] } },
      { verb: 'New', kind: 'ADDRESS_SETTING', input: { match: name } },
    ],
  };
}

function divertBox({ name, exclusive, filter, ownership, isAbsent }: Divert, origin?: string): Box {
  return {
    kind: exclusive ? 'exclusive divert' : 'divert',
    name,
    owned: ownership,
    isAbsent,
    facts: present(origin, `${exclusive ? 'takes' : 'copies'} ${filter ?? 'without a filter'}`),
    // Another installation's taps cannot be adopted.
    adoption: name.startsWith('tapline.') ? undefined : { verb: 'Adopt', kind: 'DIVERT', name },
  };
}

function holdingOf(owned: OwnedFragment & { brokerXml?: string | null; brokerXmlNotes?: string[] }): Holding {
  return { owned, entry: { label: 'broker.xml', text: owned.brokerXml, notes: owned.brokerXmlNotes } };
}
