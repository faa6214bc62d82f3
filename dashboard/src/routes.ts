import { useEffect, useState } from 'preact/hooks';

/** An Artemis address or, with a `vhost`, a RabbitMQ exchange. */
export interface Source {
  broker: string;
  name: string;
  vhost?: string;
}

export type Route =
  | { view: 'overview' }
  | { view: 'broker'; name: string }
  | { view: 'tap'; name: string }
  | ({ view: 'routing' } & Source);

/** Routes live in the fragment, so the gateway serves one page, under any path prefix. */
export function hrefOf({ view, ...fields }: Route): string {
  const given = Object.entries<string | undefined>(fields).filter(([, value]) => value !== undefined);
  return view === 'overview' ? '#/' : `#/${view}?${new URLSearchParams(given as [string, string][])}`;
}

function routeOf(hash: string): Route {
  const [, view, query] = /^#\/(\w+)\?(.*)$/.exec(hash) ?? [];
  const { name, broker, vhost } = Object.fromEntries(new URLSearchParams(query));
  if (name !== undefined && (view === 'broker' || view === 'tap')) return { view, name };
  if (name !== undefined && broker !== undefined && view === 'routing') return { view, broker, name, vhost };
  return { view: 'overview' };
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return routeOf(hash);
}
