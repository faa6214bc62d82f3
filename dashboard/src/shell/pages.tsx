import type { ComponentType, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { PageProps, Route, View } from '../routes.ts';
import { Loading, Notice } from '../ui/states.tsx';

const PAGES: { [Each in View]: () => Promise<{ Page: ComponentType<PageProps<Each>> }> } = {
  overview: () => import('../overview/page.tsx'),
  broker: () => import('../brokers/page.tsx'),
  resources: () => import('../resources/page.tsx'),
  compare: () => import('../compare/page.tsx'),
  queue: () => import('../queues/page.tsx'),
  routing: () => import('../routing/page.tsx'),
  tap: () => import('../tail/page.tsx'),
  history: () => import('../history/page.tsx'),
  message: () => import('../message/page.tsx'),
  'tap-settings': () => import('../taps/settings-page.tsx'),
  subscriptions: () => import('../durable/page.tsx'),
  replay: () => import('../replay/page.tsx'),
  trace: () => import('../trace/page.tsx'),
  backups: () => import('../backups/page.tsx'),
  audit: () => import('../audit/page.tsx'),
};

type Module = { Page: ComponentType<{ route: Route }> };
const loaded = new Map<View, Module>();

/** Loads a view's code when it is first opened. Give it a new key for another view. */
export function LazyPage({ route }: { route: Route }): JSX.Element {
  const { view } = route;
  const [module, setModule] = useState<Module | 'failed' | undefined>(loaded.get(view));
  useEffect(() => {
    (PAGES[view]() as Promise<Module>).then(
      (found) => {
        loaded.set(view, found);
        setModule(found);
      },
      () => setModule('failed'),
    );
  }, [view]);
  if (!module) return <Loading />;
  if (module !== 'failed') return <module.Page route={route} />;
  // A browser remembers a failed import until the page is loaded anew.
  return (
    <Notice tone="bad">
      This page's code could not be loaded. The gateway may be down, or have been upgraded.{' '}
      <button type="button" onClick={() => location.reload()}>
        Reload
      </button>
    </Notice>
  );
}
