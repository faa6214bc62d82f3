import { stringify } from 'lossless-json';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { BindingRow } from '../binding-row.ts';
import { type Exchange, readExchange } from '../exchange.ts';
import type { Management } from '../management.ts';
import type { PolicyRow } from '../routing/policy-matching.ts';
import type { Route } from './bindings.ts';
import { boundExchange, type RabbitSource } from './spec.ts';

export interface SourceBinding {
  route: Route;
  destination: string;
  isToQueue: boolean;
  /** Names the binding in a DELETE. */
  propertiesKey: string;
  /** False where the management API shows a stand-in for a value, so that a copy would match other messages. */
  isExact: boolean;
}

export interface SourceView {
  /** Null if it, or its vhost, does not exist. */
  exchange: Exchange | null;
  production: SourceBinding[];
  /** Of every tap, other installations' included. Following these, two taps would keep each other's keys for ever. */
  taps: SourceBinding[];
}

/** How the management API shows bytes that are not text, and an argument with no value. */
const STAND_IN = /Not UTF-8, base64 is: |[:,[]"undefined"[,\]}]/;

/** Each type ignores a part of a binding, so bindings that differ only there are one route. */
function routeOf(type: string | undefined, row: BindingRow): Route {
  if (type !== 'headers') return { by: 'key', value: type === 'fanout' ? '' : row.routing_key };
  const sorted = Object.entries(row.arguments).sort(([a], [b]) => (a < b ? -1 : 1));
  return { by: 'headers', value: stringify(Object.fromEntries(sorted)) as string };
}

export async function readSource(management: Management, source: RabbitSource): Promise<SourceView> {
  return readBindings(management, source, await readExchange(management, source.vhost, boundExchange(source)));
}

export async function readBindings(
  management: Management,
  source: RabbitSource,
  exchange: Exchange | null,
): Promise<SourceView> {
  const path = ['exchanges', source.vhost, boundExchange(source), 'bindings', 'source'];
  const rows = exchange && (await management.getExact<BindingRow[]>(path));
  const bindings = (rows ?? []).map((row): SourceBinding => {
    const route = routeOf(exchange?.type, row);
    return {
      route,
      destination: row.destination,
      isToQueue: row.destination_type === 'queue',
      propertiesKey: row.properties_key,
      isExact: !STAND_IN.test(route.value),
    };
  });
  const isTaps = ({ destination, isToQueue }: SourceBinding): boolean =>
    isToQueue && destination.startsWith(RESERVED_PREFIX);
  return { exchange, production: bindings.filter((each) => !isTaps(each)), taps: bindings.filter(isTaps) };
}

/** The exchange's alternate in words, from its argument or else its policy; null if it has none. */
export async function alternateOf(
  management: Management,
  vhost: string,
  exchange: Exchange | null,
): Promise<string | null> {
  let name = exchange?.arguments['alternate-exchange'];
  if (name === undefined && exchange?.policy) {
    // One policy by its name is shown only to a policymaker.
    const policies = await management.get<PolicyRow[]>(['policies', vhost]);
    name = policies?.find((policy) => policy.name === exchange.policy)?.definition['alternate-exchange'];
  }
  return name === undefined ? null : `the alternate exchange ${JSON.stringify(name)}`;
}
