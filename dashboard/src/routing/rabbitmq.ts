import { graphql } from '../generated/gql.ts';
import type { BindingPartsFragment, ExchangeRoutingQuery } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { present } from '../ui/format.ts';
import { indentJson } from '../ui/json.ts';
import { type Box, type Holding, queueFacts, type Routing, tapBox } from './picture.tsx';

export const ExchangeRouting = graphql(`
  query ExchangeRouting($broker: String!, $vhost: String!, $name: String!) {
    broker(name: $broker) {
      ... on RabbitMQBroker {
        exchange(vhost: $vhost, name: $name) {
          name vhostName type arguments
          policy { name definition ownership { ...Owned } }
          bindingsIn { totalCount unreadNodes nodes { ...BindingParts } }
          bindingsOut {
            totalCount unreadNodes
            nodes { ...BindingParts destinationQueue { messageCount consumerCount } }
          }
          taps { ...Owned coveredKeys }
        }
      }
    }
  }
  fragment BindingParts on RabbitMQBinding {
    vhostName sourceName destinationName destinationType routingKey argumentsText
    ownership { ...Owned }
  }
`);

export function exchangeRouting(broker: string, data: ExchangeRoutingQuery): Routing | undefined {
  const exchange = data.broker && 'exchange' in data.broker ? data.broker.exchange : undefined;
  if (!exchange) return;
  const { bindingsIn, bindingsOut, policy, vhostName: vhost } = exchange;
  const taps = exchange.taps?.filter(({ status }) => status.state !== 'STOPPED') ?? [];
  const exchangeBox = (name: string): Box => ({
    kind: 'exchange',
    name,
    href: hrefOf({ view: 'routing', broker, vhost, name }),
  });
  // A tap's own bindings are drawn as the tap.
  const bindings = bindingsOut?.nodes.filter(({ ownership }) => !taps.some(({ id }) => id === ownership?.id)) ?? [];
  const alternate = alternateIn(exchange.arguments) ?? alternateIn(policy?.definition);

  return {
    centre: {
      kind: `${exchange.type} exchange`,
      name: exchange.name || '(default)',
      facts: present(`vhost ${vhost}`, policy && `policy ${policy.name}`),
    },
    inbound: (bindingsIn?.nodes ?? []).map((binding) => {
      const { name, facts = [], owned } = bindingBox(binding);
      return { ...exchangeBox(binding.sourceName), owned, facts: [`bound by ${name}`, ...facts] };
    }),
    outbound: [
      ...bindings.map((binding) => [
        bindingBox(binding),
        binding.destinationType === 'EXCHANGE'
          ? exchangeBox(binding.destinationName)
          : { kind: 'queue', name: binding.destinationName, facts: queueFacts(binding.destinationQueue ?? undefined) },
      ]),
      ...taps.map((tap) => [tapBox(tap, present(...(tap.coveredKeys ?? [])).join(', '))]),
      ...present(alternate).map((name) => [
        { ...exchangeBox(name), kind: 'alternate exchange', facts: ['takes what no binding does'] },
      ]),
    ],
    holdings: [
      ...[...(bindingsIn?.nodes ?? []), ...bindings].flatMap(holdingsOf),
      ...present(policy?.ownership, ...taps).map((owned) => ({ owned })),
    ],
    lists: [bindingsIn, bindingsOut],
  };
}

function bindingBox({ routingKey, argumentsText, ownership }: BindingPartsFragment): Box {
  const facts = present(argumentsText !== '{}' && argumentsText);
  return { kind: 'binding', name: routingKey || '(no key)', owned: ownership, facts };
}

function alternateIn(table: unknown): string | undefined {
  const name = (table as Record<string, unknown> | undefined)?.['alternate-exchange'];
  return typeof name === 'string' ? name : undefined;
}

/** A binding of ours, with its entry under "bindings" in a definitions file. */
function holdingsOf(binding: BindingPartsFragment): Holding[] {
  const owned = binding.ownership;
  if (owned?.kind !== 'EXCHANGE_BINDING') return [];
  const fields = JSON.stringify({
    vhost: binding.vhostName,
    source: binding.sourceName,
    destination: binding.destinationName,
    destination_type: binding.destinationType.toLowerCase(),
    routing_key: binding.routingKey,
  });
  // The arguments go in as text, which keeps 64-bit numbers whole.
  const text = indentJson(`${fields.slice(0, -1)},"arguments":${binding.argumentsText}}`);
  return [{ owned, snippet: text ? { label: 'definitions.json, under "bindings"', text } : undefined }];
}
