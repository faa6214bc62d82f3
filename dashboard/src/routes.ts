import { useEffect, useState } from 'preact/hooks';

/** An Artemis address or, with a `vhost`, a RabbitMQ exchange. */
export interface Source {
  broker: string;
  name: string;
  vhost?: string;
}

/** Each view, with the parameters that say what it shows. Any other parameter is the page's own state. */
const VIEWS = {
  overview: [],
  broker: ['name'],
  resources: ['name'],
  compare: ['name'],
  queue: ['broker', 'name'],
  routing: ['broker', 'name'],
  tap: ['name'],
  history: ['name'],
  message: ['name', 'cursor'],
  'tap-settings': ['name'],
  subscriptions: ['name'],
  replay: ['name'],
  trace: [],
  backups: [],
  audit: [],
} as const;

export type View = keyof typeof VIEWS;
export type Params = Partial<Record<string, string>>;
export type Route<Of extends View = View> = {
  [Each in Of]: { view: Each } & Record<(typeof VIEWS)[Each][number], string> & Params;
}[Of];

export interface PageProps<Of extends View> {
  route: Route<Of>;
}

/** Routes live in the fragment, so the gateway serves one page, under any path prefix. */
export function hrefOf({ view, ...params }: Route): string {
  const given = Object.entries<string | undefined>(params).filter(([, value]) => value !== undefined);
  const query = given.length > 0 ? `?${new URLSearchParams(given as [string, string][])}` : '';
  return `#/${view === 'overview' ? '' : view}${query}`;
}

/** Changes when the route shows another thing, and not with a page's state. */
export function subjectOf(route: Route): string {
  const names: readonly string[] = VIEWS[route.view];
  return JSON.stringify([route.view, ...names.map((name) => route[name]), names.includes('broker') && route.vhost]);
}

function currentRoute(): Route {
  const [, view = '', query] = /^#\/([\w-]+)(?:\?(.*))?$/.exec(location.hash) ?? [];
  const params = Object.fromEntries(new URLSearchParams(query));
  const isWhole = Object.hasOwn(VIEWS, view) && VIEWS[view as View].every((name) => name in params);
  return isWhole ? ({ ...params, view } as Route) : { view: 'overview' };
}

/** With `replace`, Back does not stop at the address that is left. */
export function navigate(route: Route, { replace = false }: { replace?: boolean } = {}): void {
  const href = hrefOf(route);
  if (href === location.hash) return;
  history[replace ? 'replaceState' : 'pushState'](null, '', href);
  dispatchEvent(new Event('hashchange'));
}

/** Changes the open page's state. An undefined or empty value drops its parameter. */
export function setParams(patch: Params, options?: { replace?: boolean }): void {
  const changed = Object.entries(patch).map(([name, value]) => [name, value || undefined]);
  navigate({ ...currentRoute(), ...Object.fromEntries(changed) }, options);
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}
