import { graphql } from '../generated/gql.ts';
import type {
  BindingPartsFragment,
  ExchangeRoutingQuery,
  OwnedFragment,
  QueueCountsFragment,
} from '../generated/graphql.ts';
import { hrefOfResource } from '../resources/kinds.ts';
import { hrefOf, type Source } from '../routes.ts';
import { present } from '../ui/format.ts';
import { indentJson } from '../ui/json.ts';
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

export const ExchangeRouting = graphql(`
  query ExchangeRouting($broker: String!, $vhost: String!, $name: String!, $search: String!) {
    broker(name: $broker) {
      ... on RabbitMQBroker {
        exchange(vhost: $vhost, name: $name) {
          name type arguments
          ownership { ...Owned }
          policy { name definition ownership { ...Owned } }
          bindingsIn { totalCount unreadNodes nodes { ...BindingParts } }
          bindingsOut {
            totalCount unreadNodes
            nodes { ...BindingParts destinationQueue { messageCount consumerCount ownership { ...Owned } } }
          }
          taps { ...Owned coveredKeys }
        }
      }
    }
    brokerResources(broker: $broker, search: $search, first: 1000) {
      pageInfo { hasNextPage }
      nodes {
        ownership {
          ...Owned
          ... on OwnedExchange { exchange: spec { vhost name } }
          ... on OwnedQueueBinding { binding: spec { vhost source destination routingKey arguments } }
          ... on OwnedExchangeBinding { binding: spec { vhost source destination routingKey arguments } }
        }
      }
    }
  }
  fragment BindingParts on RabbitMQBinding {
    vhostName sourceName destinationName destinationType routingKey argumentsText
    ownership { ...Owned }
  }
`);

type Binding = BindingPartsFragment & {
  isAbsent?: boolean;
  destinationQueue?: (Partial<QueueCountsFragment> & { ownership?: OwnedFragment | null }) | null;
};

/** Unless `isRead`, an exchange that is null may exist all the same. */
export function exchangeRouting(
  source: Required<Source>,
  data: ExchangeRoutingQuery,
  isRead: boolean,
): Routing | undefined {
  const { broker, vhost, name } = source;
  const exchange = data.broker && 'exchange' in data.broker ? data.broker.exchange : undefined;
  if (!exchange && !isRead) return;
  const records = present(...data.brokerResources.nodes.map(({ ownership }) => ownership));
  const ours = records.flatMap((each): Binding[] => {
    if (!('binding' in each) || each.binding.vhost !== vhost) return [];
    const { source: sourceName, destination: destinationName, routingKey, arguments: table } = each.binding;
    const destinationType = each.kind === 'QUEUE_BINDING' ? 'QUEUE' : 'EXCHANGE';
    const argumentsText = JSON.stringify(table);
    return [
      { vhostName: vhost, sourceName, destinationName, destinationType, routingKey, argumentsText, ownership: each },
    ];
  });
  const ownership =
    exchange?.ownership ??
    records.find((each) => 'exchange' in each && each.exchange.vhost === vhost && each.exchange.name === name);
  const taps = exchange?.taps?.filter(({ status }) => status.state !== 'STOPPED') ?? [];

  // Bindings go with their exchange.
  const inbound = withRecorded<Binding>(
    exchange?.bindingsIn,
    ours.filter((each) => each.destinationType === 'EXCHANGE' && each.destinationName === name),
    !exchange || isWhole(exchange.bindingsIn),
  );
  // A tap's own bindings are drawn as the tap.
  const outbound = withRecorded<Binding>(
    exchange?.bindingsOut,
    ours.filter((each) => each.sourceName === name),
    !exchange || isWhole(exchange.bindingsOut),
  ).filter((binding) => !taps.some(({ id }) => id === binding.ownership?.id));
  if (!exchange && !ownership && inbound.length + outbound.length === 0) return;

  const policy = exchange?.policy;
  const alternate = alternateIn(exchange?.arguments) ?? alternateIn(policy?.definition);
  const exchangeBox = (other: string): Box => ({
    kind: 'exchange',
    name: other,
    href: hrefOf({ view: 'routing', broker, vhost, name: other }),
  });
  const queueBox = ({ destinationName, destinationQueue }: Binding): Box => ({
    kind: 'queue',
    name: destinationName,
    href: hrefOf({ view: 'queue', broker, vhost, name: destinationName }),
    owned: destinationQueue?.ownership,
    facts: queueFacts(destinationQueue ?? undefined),
  });

  return {
    centre: {
      kind: exchange ? `${exchange.type} exchange` : 'exchange',
      name: (exchange?.name ?? name) || '(default)',
      owned: ownership,
      isAbsent: !exchange,
      facts: present(`vhost ${vhost}`, policy && `policy ${policy.name}`),
    },
    inbound: inbound.map((binding) => {
      const { name: key, facts = [], owned, isAbsent } = bindingBox(binding);
      return { ...exchangeBox(binding.sourceName), owned, isAbsent, facts: [`bound by ${key}`, ...facts] };
    }),
    outbound: [
      ...outbound.map((binding) => [
        { ...bindingBox(binding), href: binding.ownership ? hrefOfResource(broker, binding.ownership) : undefined },
        binding.destinationType === 'EXCHANGE' ? exchangeBox(binding.destinationName) : queueBox(binding),
      ]),
      ...taps.map((tap) => [tapBox(tap, present(...(tap.coveredKeys ?? [])).join(', '))]),
      ...present(alternate).map((other) => [
        { ...exchangeBox(other), kind: 'alternate exchange', facts: ['takes what no binding does'] },
      ]),
    ],
    holdings: [
      ...present(ownership).map((owned) => ({ owned })),
      ...[...inbound, ...outbound].flatMap(holdingsOf),
      ...present(policy?.ownership, ...taps, ...outbound.map((each) => troubled(each.destinationQueue?.ownership))).map(
        (owned) => ({ owned }),
      ),
    ],
    lists: [exchange?.bindingsIn, exchange?.bindingsOut],
    // Nothing can be bound to the default exchange.
    additions: (name ? (['QUEUE_BINDING', 'EXCHANGE_BINDING'] as const) : []).map((kind) => ({
      verb: 'New',
      kind,
      input: { vhost, source: name },
    })),
  };
}

function bindingBox({ routingKey, argumentsText, ownership, isAbsent }: Binding): Box {
  const facts = present(argumentsText !== '{}' && argumentsText);
  return { kind: 'binding', name: routingKey || '(no key)', owned: ownership, isAbsent, facts };
}

function alternateIn(table: unknown): string | undefined {
  const name = (table as Record<string, unknown> | undefined)?.['alternate-exchange'];
  return typeof name === 'string' ? name : undefined;
}

/** A binding of ours, with its entry under "bindings" in a definitions file. */
function holdingsOf(binding: Binding): Holding[] {
  const owned = binding.ownership;
  if (!owned || owned.kind === 'TAP') return [];
  const fields = JSON.stringify({
    vhost: binding.vhostName,
    source: binding.sourceName,
    destination: binding.destinationName,
    destination_type: binding.destinationType.toLowerCase(),
    routing_key: binding.routingKey,
  });
  // The arguments go in as text, which keeps 64-bit numbers whole.
  const text = indentJson(`${fields.slice(0, -1)},"arguments":${binding.argumentsText}}`);
  return [{ owned, entry: { label: 'definitions.json, under "bindings"', text } }];
}
