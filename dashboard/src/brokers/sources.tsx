import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import type { SourcesQuery } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { Badge } from '../ui/badge.tsx';
import { words } from '../ui/format.ts';
import { Loaded } from '../ui/states.tsx';
import { Absence, Pager } from './pager.tsx';
import { Sources } from './queries.ts';
import { useStill } from './use-still.ts';

const PAGE_SIZE = 48;

const sourcesOf = ({ broker }: SourcesQuery) =>
  broker && ('addresses' in broker ? broker.addresses : 'exchanges' in broker ? broker.exchanges : null);

interface Props {
  broker: string;
  title: string;
  search: string;
  page: number;
}

/** A broker's addresses or exchanges, which lead to their routing. */
export function SourceList({ broker, title, search, page }: Props): JSX.Element {
  const range = { broker, search, first: PAGE_SIZE, skip: (page - 1) * PAGE_SIZE };
  const reading = useStill(useQuery(Sources, range, { keep: true }));
  const noun = title.toLowerCase();
  return (
    <section class="card stack listing" aria-label={title} aria-busy={reading.isOutdated}>
      <h2>{title}</h2>
      <Loaded what={title} reading={reading} pick={sourcesOf}>
        {(sources) => (
          <>
            <Pager noun={noun} param="sourcePage" page={page} size={PAGE_SIZE} total={sources.totalCount} />
            <ul class="tiles">
              {sources.nodes.map((source) => {
                const vhost = 'vhostName' in source ? source.vhostName : undefined;
                return (
                  <li key={source.id}>
                    <a href={hrefOf({ view: 'routing', broker, name: source.name, vhost })} title={source.name}>
                      <span>{source.name || '(default)'}</span>
                      <span class="muted">
                        {'type' in source ? `${source.type} in ${vhost}` : source.routingTypes.map(words).join(', ')}{' '}
                        {'ownership' in source && source.ownership && <Badge tone="ours">Tapline</Badge>}
                      </span>
                    </a>
                  </li>
                );
              })}
            </ul>
            <Absence listing={sources} noun={noun} search={search} />
          </>
        )}
      </Loaded>
    </section>
  );
}
