import { graphql } from '../generated/gql.ts';
import type { AddressRoutingQuery, DivertPartsFragment, OwnedFragment } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { plural, present, words } from '../ui/format.ts';
import { type Box, type Holding, queueFacts, type Routing, tapBox } from './picture.tsx';

export const AddressRouting = graphql(`
  query AddressRouting($broker: String!, $name: String!) {
    broker(name: $broker) {
      ... on ArtemisBroker {
        address(name: $name) {
          name routingTypes paging paused routedMessageCount
          ownership { ...Owned }
          queues(sortBy: MESSAGE_COUNT, direction: DESC) { totalCount unreadNodes nodes { ...QueueCounts filter } }
          divertsIn { totalCount unreadNodes nodes { ...DivertParts } }
          divertsOut { totalCount unreadNodes nodes { ...DivertParts } }
          taps { ...Owned spec { source { artemis { filter } } } }
          ownedAddressSettings { ...Owned brokerXml brokerXmlNotes }
          ownedSecuritySettings { ...Owned brokerXml brokerXmlNotes }
        }
      }
    }
  }
  fragment DivertParts on Divert {
    name address forwardingAddress exclusive filter
    ownership { ...Owned ... on OwnedDivert { brokerXml brokerXmlNotes } }
  }
`);

export function addressRouting(broker: string, data: AddressRoutingQuery): Routing | undefined {
  const address = data.broker && 'address' in data.broker ? data.broker.address : undefined;
  if (!address) return;
  const { queues, divertsIn, divertsOut, ownership } = address;
  const taps = address.taps?.filter(({ status }) => status.state !== 'STOPPED') ?? [];
  const linkTo = (name: string): string => hrefOf({ view: 'routing', broker, name });
  // A tap's own diverts are drawn as the tap.
  const diverts = divertsOut?.nodes.filter((divert) => !taps.some(({ id }) => id === divert.ownership?.id)) ?? [];
  const pathOf = (divert: DivertPartsFragment): Box[] => [
    divertBox(divert),
    { kind: 'address', name: divert.forwardingAddress, href: linkTo(divert.forwardingAddress) },
  ];

  return {
    centre: {
      kind: 'address',
      name: address.name,
      owned: ownership,
      facts: present(
        address.routingTypes.map(words).join(', '),
        `${plural(address.routedMessageCount, 'message')} routed`,
        address.paging && 'paging',
        address.paused && 'paused',
      ),
    },
    inbound: (divertsIn?.nodes ?? []).map((divert) => ({
      ...divertBox(divert, `from ${divert.address}`),
      href: linkTo(divert.address),
    })),
    // The broker tries exclusive diverts first.
    outbound: [
      ...diverts.filter(({ exclusive }) => exclusive).map(pathOf),
      ...diverts.filter(({ exclusive }) => !exclusive).map(pathOf),
      ...taps.map((tap) => [tapBox(tap, `copies ${tap.spec.source.artemis?.filter ?? 'every message'}`)]),
      ...(queues?.nodes ?? []).map((queue) => [
        { kind: 'queue', name: queue.name, owned: ownership, facts: present(...queueFacts(queue), queue.filter) },
      ]),
    ],
    holdings: present<Parameters<typeof holdingOf>[0]>(
      ownership,
      ...[...(divertsIn?.nodes ?? []), ...diverts].map((divert) => divert.ownership),
      ...taps,
      ...(address.ownedAddressSettings ?? []),
      ...(address.ownedSecuritySettings ?? []),
    ).map(holdingOf),
    lists: [queues, divertsIn, divertsOut],
  };
}

function divertBox({ name, exclusive, filter, ownership }: DivertPartsFragment, origin?: string): Box {
  const facts = present(origin, `${exclusive ? 'takes' : 'copies'} ${filter ?? 'every message'}`);
  return { kind: exclusive ? 'exclusive divert' : 'divert', name, owned: ownership, facts };
}

function holdingOf(owned: OwnedFragment & { brokerXml?: string | null; brokerXmlNotes?: string[] }): Holding {
  const snippet = owned.brokerXml ? { label: 'broker.xml', text: owned.brokerXml } : undefined;
  return { owned, snippet, notes: owned.brokerXmlNotes };
}
