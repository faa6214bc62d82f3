import { stringify } from 'lossless-json';
import { type RabbitSource, RESERVED_PREFIX } from '../../../model/tap.ts';
import type { Route } from '../../../model/tap-bindings.ts';
import type { BindingRow } from '../binding-row.ts';
import type { Management } from '../management.ts';

export interface Exchange {
  type: string;
  auto_delete: boolean;
  arguments?: Record<string, unknown>;
  /** The name of the policy that applies. */
  policy?: string;
}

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

export async function readSource(management: Management, { vhost, exchange: name }: RabbitSource): Promise<SourceView> {
  const [exchange, rows] = await Promise.all([
    management.get<Exchange>(['exchanges', vhost, name], { disable_stats: 'true' }),
    management.getExact<BindingRow[]>(['exchanges', vhost, name, 'bindings', 'source']),
  ]);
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
