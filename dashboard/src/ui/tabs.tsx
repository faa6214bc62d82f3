import type { JSX } from 'preact';
import { hrefOf, type Route, type View } from '../routes.ts';

interface Props {
  label: string;
  current: View;
  tabs: readonly [title: string, route: Route][];
}

/** Links to the pages of one broker or tap. */
export function Tabs({ label, current, tabs }: Props): JSX.Element {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(([title, route]) => (
        <a key={title} href={hrefOf(route)} aria-current={route.view === current ? 'page' : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}
