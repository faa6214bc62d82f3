import { isDeepStrictEqual } from 'node:util';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { BrokerObject, Observed } from '../../../port/broker.ts';
import type { BindingRow } from '../binding-row.ts';
import { type Exchange, readExchange } from '../exchange.ts';
import type { Management } from '../management.ts';
import { TAPPABLE_TYPES } from '../taps/routes.ts';
import { awaited, type OwnedBinding } from './model.ts';
import { matchingPolicies, type PolicyRow } from './policy-matching.ts';
import type { VhostReader } from './reader.ts';
import { bindingOf, bindingPath } from './rows.ts';

function hasSameKey({ spec }: OwnedBinding, row: BindingRow): boolean {
  return row.routing_key === spec.routingKey && isDeepStrictEqual(row.arguments, spec.arguments);
}

function isItself({ kind, name, spec }: OwnedBinding, row: BindingRow): boolean {
  const found = bindingOf(spec.vhost, row);
  return found.kind === kind && found.name === name;
}

export async function observeBinding(read: VhostReader, resource: OwnedBinding): Promise<Observed> {
  const { kind, name, spec } = resource;
  const { vhost, source, destination, routingKey, arguments: args } = spec;
  const row = await read.binding(resource);
  const object = (last: string): BrokerObject => ({
    kind,
    name,
    stage: 0,
    spec: {},
    payload: [...bindingPath(kind, spec), last],
  });
  const wanted = [object(JSON.stringify({ routing_key: routingKey, arguments: args }))];
  if (row) return { wanted, found: [object(row.properties_key)], hazards: [] };

  const ends = [
    ['SOURCE_MISSING', 'exchange', source],
    ['TARGET_MISSING', kind === 'QUEUE_BINDING' ? 'queue' : 'exchange', destination],
  ] as const;
  const hazards = await Promise.all(
    ends.map(async ([code, sort, end]) => {
      if (await read[sort](end)) return [];
      const message = `The vhost ${JSON.stringify(vhost)} has no ${sort} ${JSON.stringify(end)}. Check the spelling, or create it.`;
      return [{ ...hazard('BLOCKING', code, message), awaits: awaited[sort](vhost, end) }];
    }),
  );
  return { wanted, found: [], hazards: hazards.flat() };
}

/** The exchange's own argument wins over its policy's. */
function mayHaveAlternate(name: string, exchange: Exchange, policies: readonly PolicyRow[]): boolean {
  const candidates = matchingPolicies(policies, [{ name, queueType: null }])?.[0]?.slice(0, 1) ?? policies;
  return [exchange.arguments, ...candidates.map(({ definition }) => definition)].some(
    (keys) => 'alternate-exchange' in keys,
  );
}

export async function preflightBinding(management: Management, resource: OwnedBinding): Promise<Hazard[]> {
  const { vhost, source } = resource.spec;
  const [exchange, bindings, policies] = await Promise.all([
    readExchange(management, vhost, source),
    management.get<BindingRow[]>(['exchanges', vhost, source, 'bindings', 'source']),
    management.get<PolicyRow[]>(['policies', vhost]),
  ]);
  if (!exchange || !bindings) return [];
  const name = JSON.stringify(source);
  const others = bindings.filter((row) => !isItself(resource, row) && !row.destination.startsWith(RESERVED_PREFIX));
  const hazards: Hazard[] = [];
  if (exchange.auto_delete && others.length === 0) {
    hazards.push(
      hazard(
        resource.intent === 'present' ? 'NOTICE' : 'HARMFUL',
        'AUTO_DELETE_SOURCE',
        `${name} is auto-delete, and this is its only binding: removing it deletes the exchange.`,
      ),
    );
  }
  if (resource.intent !== 'present' || bindings.some((row) => isItself(resource, row))) return hazards;

  if (!TAPPABLE_TYPES.includes(exchange.type)) {
    const message = `${name} is of type ${exchange.type}, which may share messages out among its bindings: a new one then takes them from the others.`;
    hazards.push(hazard('HARMFUL', 'TAKES_FROM_CONSUMERS', message));
  }
  if (!others.some((row) => exchange.type === 'fanout' || hasSameKey(resource, row))) {
    const cause = `No other binding of ${name} has this key, so it may route messages that nothing routes now.`;
    hazards.push(
      mayHaveAlternate(source, exchange, policies ?? [])
        ? hazard('HARMFUL', 'ROUTES_THE_UNROUTED', `${cause} Its alternate exchange no longer gets those.`)
        : hazard(
            'NOTICE',
            'ROUTES_THE_UNROUTED',
            `${cause} Those are no longer returned to a publisher who sets mandatory.`,
          ),
    );
  }
  return hazards;
}
