import type { ObjectName } from '../../../model/resource.ts';

/** What one RabbitMQ binding lets through: a key, or a headers exchange's arguments as JSON. */
export interface Route {
  by: 'key' | 'headers';
  value: string;
}

export function describeRoute({ by, value }: Route): string {
  return `${by} ${by === 'key' ? JSON.stringify(value) : value}`;
}

export function tapBindingName(queue: string, route: Route): string {
  return `${queue} ${describeRoute(route)}`;
}

/** The values of one sort of route that a tap's bindings have, sorted. */
export function coveredBy(by: Route['by'], objects: readonly ObjectName[]): string[] {
  const values = objects.flatMap(({ kind, name }) => {
    const [, sort, value = ''] = (kind === 'BINDING' && /^\S+ (\w+) (.*)$/s.exec(name)) || [];
    return sort === by ? [by === 'key' ? (JSON.parse(value) as string) : value] : [];
  });
  return [...new Set(values)].sort();
}
