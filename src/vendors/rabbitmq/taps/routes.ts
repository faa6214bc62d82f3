import type { Tap } from '../../../model/resource.ts';
import { describeRoute, type Route } from './bindings.ts';
import type { SourceView } from './source.ts';
import { rabbitSource } from './spec.ts';

/** These give a message to every binding that matches, so one more takes nothing from the others. */
export const TAPPABLE_TYPES = ['direct', 'topic', 'fanout', 'headers'];

/** The firehose's key for a publish ends with the exchange's name. */
const DEFAULT_PUBLISHES: Route = { by: 'key', value: 'publish.' };

const ANY_HEADERS = ['{}', '{"x-match":"all"}'];

/** Whether the topic pattern `wide` matches every key that `narrow` does. It errs towards no. */
export function topicCovers(wide: string, narrow: string): boolean {
  const wordsOf = (key: string): string[] => (key === '' ? [] : key.split('.'));
  const words = wordsOf(narrow);
  // For each count of `words`: can the parts of `wide` so far stand for that many?
  let reached = [true, ...words.map(() => false)];
  for (const part of wordsOf(wide)) {
    const before = reached;
    const first = before.indexOf(true);
    reached = before.map((_, count) => {
      if (part === '#') return first >= 0 && count >= first;
      const word = words[count - 1];
      return before[count - 1] === true && (part === '*' ? word !== '#' : part === word);
    });
  }
  return reached[words.length] === true;
}

/** Tells whether one of `routes` lets through all that another route does. */
export function coverage(type: string | null, routes: readonly Route[]): (route: Route) => boolean {
  const values = new Set(routes.map(({ value }) => value));
  const patterns = type === 'topic' ? [...values].filter((value) => /[#*]/.test(value)) : [];
  const takesAll = type === 'headers' && ANY_HEADERS.some((value) => values.has(value));
  return ({ value }) => takesAll || values.has(value) || patterns.some((pattern) => topicCovers(pattern, value));
}

export function distinctRoutes(routes: readonly Route[]): Route[] {
  const byName = new Map(routes.map((route) => [describeRoute(route), route]));
  return [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, route]) => route);
}

export interface Routes {
  /** What the tap is to be bound with. */
  wanted: Route[];
  /** Asked for, and wider than production's. They are wanted only once that hazard is accepted. */
  unrouted: Route[];
  /** Production's, which the tap should have and cannot copy. */
  unfollowed: Route[];
}

export function routesFor(tap: Tap, { exchange, production }: SourceView): Routes {
  if (!exchange || !TAPPABLE_TYPES.includes(exchange.type)) return { wanted: [], unrouted: [], unfollowed: [] };
  const { type } = exchange;
  const { exchange: name, bindingKeys } = rabbitSource(tap.spec);
  if (name === '') return { wanted: [DEFAULT_PUBLISHES], unrouted: [], unfollowed: [] };
  const theirs = distinctRoutes(production.filter(({ isExact }) => isExact).map(({ route }) => route));
  const isRouted = coverage(type, theirs);
  if (!bindingKeys) {
    const unfollowed = distinctRoutes(production.map(({ route }) => route)).filter((route) => !isRouted(route));
    return { wanted: theirs, unrouted: [], unfollowed };
  }

  const routeOf = (key: string): Route =>
    type === 'headers' ? { by: 'headers', value: '{}' } : { by: 'key', value: type === 'fanout' ? '' : key };
  const asked = distinctRoutes(bindingKeys.map(routeOf));
  return {
    unfollowed: [],
    wanted: tap.acceptedHazards.includes('UNROUTED_KEYS') ? asked : asked.filter(isRouted),
    unrouted: asked.filter((route) => !isRouted(route)),
  };
}

/** The first few, for a message. */
export function listRoutes(routes: readonly Route[]): string {
  const shown = routes.slice(0, 5).map((route) => describeRoute(route).slice(0, 300));
  return shown.join(', ') + (routes.length > shown.length ? ` and ${routes.length - shown.length} more` : '');
}
