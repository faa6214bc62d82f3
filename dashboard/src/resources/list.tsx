import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { BrokerKind, BrokerResourcesQuery, ResourceKind } from '../generated/graphql.ts';
import { hrefOf, type Route, setParams } from '../routes.ts';
import { Badge } from '../ui/badge.tsx';
import { count } from '../ui/format.ts';
import { SearchBox } from '../ui/search-box.tsx';
import { Empty, Loaded, UnreadNodes } from '../ui/states.tsx';
import { ChangeButton } from './changes.tsx';
import type { Input } from './draft.ts';
import { KINDS, kindsOf, nounOf, summaryOf, titleOf } from './kinds.ts';
import { StatusBadges } from './status.tsx';

const PAGE_SIZE = 50;

const BrokerResources = graphql(`
  query BrokerResources($broker: String!, $adoptable: Boolean, $kind: ResourceKind, $search: String, $first: Int, $after: String) {
    brokerResources(broker: $broker, adoptable: $adoptable, kind: $kind, search: $search, first: $first, after: $after) {
      totalCount unreadNodes
      pageInfo { hasNextPage endCursor }
      nodes { kind name installInput ownership { ...Owned } }
    }
  }
`);

interface Props {
  route: Route<'resources'>;
  vendor: BrokerKind;
}

/** What Tapline owns on a broker or, with `list=adoptable`, what it could. */
export function List({ route, vendor }: Props): JSX.Element {
  const { name: broker, search, after } = route;
  const adoptable = route.list === 'adoptable';
  const kinds: ResourceKind[] = adoptable
    ? kindsOf(vendor).filter((each) => !KINDS[each].isUnlisted)
    : [...kindsOf(vendor), 'TAP'];
  const kind = kinds.find((each) => each === route.only);
  // What could be adopted costs a reading of the whole broker.
  const options = { keep: true, polls: !adoptable };
  const reading = useQuery(BrokerResources, { broker, adoptable, kind, search, first: PAGE_SIZE, after }, options);
  const title = adoptable ? 'Could be adopted' : 'Owned by Tapline';
  return (
    <section class="card stack" aria-label={title}>
      <header class="row">
        <h2 class="grow">{title}</h2>
        <select
          aria-label="Kind"
          value={kind ?? ''}
          onInput={(event) => setParams({ only: event.currentTarget.value, after: undefined })}
        >
          <option value="">All kinds</option>
          {kinds.map((each) => (
            <option key={each} value={each}>
              {nounOf(each)}
            </option>
          ))}
        </select>
        <SearchBox
          label="Search"
          value={search ?? ''}
          onSearch={(text) => setParams({ search: text, after: undefined }, { replace: true })}
        />
      </header>
      <Loaded what={title} reading={reading} pick={(data) => data.brokerResources}>
        {({ nodes, totalCount, unreadNodes, pageInfo }) => (
          <>
            <UnreadNodes nodes={unreadNodes} />
            {nodes.length > 0 ? (
              <Table route={route} nodes={nodes} />
            ) : (
              <Empty>
                {reading.isOutdated ? 'Loading…' : search || kind || after ? 'Nothing matches.' : 'Nothing yet.'}
              </Empty>
            )}
            <footer class="row">
              <span class="muted grow">
                {count(nodes.length)} of {count(totalCount)}
              </span>
              {pageInfo.hasNextPage && !reading.isOutdated && (
                <a href={hrefOf({ ...route, after: pageInfo.endCursor ?? undefined })}>Next page</a>
              )}
            </footer>
          </>
        )}
      </Loaded>
      {after && <a href={hrefOf({ ...route, after: undefined })}>First page</a>}
      {adoptable && (
        <p class="muted">
          What is temporary or internal is left out.{' '}
          {vendor === 'ARTEMIS' && 'Artemis cannot list its settings. To own one, install it with the same match.'}
        </p>
      )}
    </section>
  );
}

function Table({
  route,
  nodes,
}: Pick<Props, 'route'> & Pick<BrokerResourcesQuery['brokerResources'], 'nodes'>): JSX.Element {
  return (
    <table class="table resources">
      <thead>
        <tr>
          <th>Name</th>
          <th>Kind</th>
          <th>
            <span class="unseen">State, or what can be done</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {nodes.map((node) => {
          const { kind, name, ownership } = node;
          const href = hrefOf(kind === 'TAP' ? { view: 'tap', name } : { ...route, kind, resource: name });
          return (
            <tr key={`${kind} ${name}`}>
              <td>
                {ownership ? <a href={href}>{titleOf(node)}</a> : titleOf(node)}
                <small class="muted">{summaryOf(node, node.installInput as Input | null)}</small>
              </td>
              <td>{nounOf(kind)}</td>
              <td>
                <span class="row">
                  {ownership?.set && <Badge>in a set</Badge>}
                  {ownership && <StatusBadges owned={ownership} />}
                  {!ownership && kind !== 'TAP' && (
                    <ChangeButton
                      aria-label={`Adopt ${nounOf(kind)} ${titleOf(node)}`}
                      change={{ verb: 'Adopt', kind, name }}
                    />
                  )}
                </span>
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
