import type { JSX } from 'preact';
import { hasToken } from '../api/session.ts';
import { type Reading, useQuery } from '../api/use-query.ts';
import { useBrokers } from '../brokers/use-brokers.ts';
import { graphql } from '../generated/gql.ts';
import type { ViewerQuery } from '../generated/graphql.ts';
import logo from '../logo.svg';
import { useHasRole } from '../role.ts';
import { hrefOf, type Route } from '../routes.ts';
import { InstallButton } from '../taps/install.tsx';
import { Dot, type State } from '../ui/badge.tsx';
import { present } from '../ui/format.ts';
import { ThemePicker } from './theme.tsx';

const Taps = graphql(`query Taps { taps(first: 1000) { totalCount nodes { name status { state } } } }`);

interface Props extends ViewerQuery {
  route: Route;
  onSignOut(): void;
}

export function Sidebar({ route, viewer, onSignOut }: Props): JSX.Element {
  const brokers = useBrokers();
  const taps = useQuery(Taps, {});
  const current = hrefOf(sectionOf(route));
  const mayRead = useHasRole('READER');
  const isAdmin = useHasRole('ADMIN');
  const tools = present<[string, Route]>(
    mayRead && ['Trace', { view: 'trace' }],
    isAdmin && ['Backups', { view: 'backups' }],
    isAdmin && ['Audit trail', { view: 'audit' }],
  );
  const unlisted = taps.data ? taps.data.taps.totalCount - taps.data.taps.nodes.length : 0;
  return (
    <aside class="sidebar">
      <a class="brand" href={hrefOf({ view: 'overview' })}>
        <img src={logo} alt="" /> Tapline
      </a>
      <nav aria-label="Brokers">
        <h2>Brokers</h2>
        <Links view="broker" current={current} reading={brokers} items={brokers.data} />
      </nav>
      <nav aria-label="Taps">
        <h2>Taps</h2>
        <Links
          view="tap"
          current={current}
          reading={taps}
          items={taps.data?.taps.nodes.map(({ name, status }) => ({ name, state: status.state }))}
        />
        {unlisted > 0 && <p class="muted">and {unlisted} more</p>}
        <InstallButton label="New tap" />
      </nav>
      {tools.length > 0 && (
        <nav aria-label="Tools">
          <h2>Tools</h2>
          <ul>
            {tools.map(([title, target]) => (
              <li key={title}>
                <a href={hrefOf(target)} aria-current={hrefOf(target) === current ? 'page' : undefined}>
                  {title}
                </a>
              </li>
            ))}
          </ul>
        </nav>
      )}
      <footer>
        {/* biome-ignore lint/security/noBlankTarget: with an opener, the new tab starts with a copy of the token */}
        <a href="graphql" target="_blank" rel="opener">
          GraphiQL
        </a>
        <ThemePicker />
        <p class="muted optional">
          {viewer.id} · {viewer.role.toLowerCase()}
        </p>
        {hasToken() && (
          <button type="button" onClick={onSignOut}>
            Sign out
          </button>
        )}
      </footer>
    </aside>
  );
}

/** The sidebar's entry that a page lies under. */
function sectionOf(route: Route): Route {
  switch (route.view) {
    case 'broker':
    case 'resources':
    case 'compare':
      return { view: 'broker', name: route.name };
    case 'queue':
    case 'routing':
      return { view: 'broker', name: route.broker };
    case 'overview':
    case 'trace':
    case 'backups':
    case 'audit':
      return { view: route.view };
    default:
      return { view: 'tap', name: route.name };
  }
}

interface LinksProps {
  view: Extract<Route['view'], 'broker' | 'tap'>;
  current: string;
  reading: Reading<unknown>;
  items?: { name: string; state: State }[];
}

function Links({ view, current, reading, items }: LinksProps): JSX.Element {
  if (!items) return <p class="muted">{reading.problem ? 'Unknown' : 'Loading…'}</p>;
  if (items.length === 0) return <p class="muted">{reading.problem ? 'Unknown' : 'None yet'}</p>;
  return (
    <ul>
      {items.map(({ name, state }) => (
        <li key={name}>
          <a href={hrefOf({ view, name })} aria-current={hrefOf({ view, name }) === current ? 'page' : undefined}>
            <span class="clip">{name}</span>
            <Dot state={reading.staleSince ? 'UNKNOWN' : state} />
          </a>
        </li>
      ))}
    </ul>
  );
}
