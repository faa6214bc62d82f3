import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { TroubledFragment } from '../generated/graphql.ts';
import type { Route } from '../routes.ts';
import { toneOf } from '../ui/badge.tsx';
import { words } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Time } from '../ui/time.tsx';
import { Item, isRecent, RECENT_MS, Unchecked } from './item.tsx';

const Troubled = graphql(`
  query Troubled($broker: String, $since: DateTime!) {
    unready: ownedResources(broker: $broker, ready: false, first: 20) { totalCount nodes { ...Troubled } }
    repaired: ownedResources(broker: $broker, repairedSince: $since, first: 20) { totalCount nodes { ...Troubled } }
  }
  fragment Troubled on OwnedResource {
    id kind name brokerName
    status { state detail drift { field actual } lastRepair { at drift { field kind name } } }
  }
`);

function placeOf({ kind, name, brokerName }: TroubledFragment): { subject: string; to: Route } {
  return {
    subject: `${words(kind)} ${name} on ${brokerName}`,
    to: kind === 'TAP' ? { view: 'tap', name } : { view: 'resources', name: brokerName, kind, resource: name },
  };
}

function labelOf({ state, drift }: TroubledFragment['status']): string {
  if (state !== 'DEGRADED' || drift.length === 0) return words(state);
  return drift.some(({ field, actual }) => field === 'exists' && actual !== 'true') ? 'missing' : 'drift';
}

/** What Tapline owns and is not as its spec says, or was lately put right. */
export function OwnedItems({ broker, isQuiet }: { broker?: string; isQuiet?: boolean }): JSX.Element {
  const [since] = useState(() => new Date(Date.now() - RECENT_MS).toISOString());
  const reading = useQuery(Troubled, { broker, since });
  const { unready, repaired } = reading.data ?? {};
  const left = [unready, repaired].reduce((sum, list) => sum + (list ? list.totalCount - list.nodes.length : 0), 0);
  return (
    <>
      {unready?.nodes.map((resource) => (
        <Item
          key={resource.id}
          label={labelOf(resource.status)}
          tone={toneOf(resource.status.state)}
          {...placeOf(resource)}
        >
          <Prose text={resource.status.detail ?? ''} />
        </Item>
      ))}
      {repaired?.nodes.map((resource) => {
        const repair = resource.status.lastRepair;
        if (!repair || !isRecent(repair.at)) return null;
        const what = repair.drift.map(({ field, kind }) => (field === 'exists' ? `the missing ${words(kind)}` : field));
        return (
          <Item key={`repaired ${resource.id}`} label="repaired" tone="plain" {...placeOf(resource)}>
            Put back at <Time at={repair.at} />: {[...new Set(what)].join(', ')}.
          </Item>
        );
      })}
      {(!isQuiet || reading.data) && <Unchecked what="What Tapline owns" reading={reading} left={left} />}
    </>
  );
}

/** The same for one broker, on its own pages. */
export function OwnedTroubles({ broker }: { broker: string }): JSX.Element {
  return (
    <ul class="attention card" aria-label="Needs attention">
      <OwnedItems broker={broker} isQuiet />
    </ul>
  );
}
