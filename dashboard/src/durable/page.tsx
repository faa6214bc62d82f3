import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { DurableRowFragment } from '../generated/graphql.ts';
import { useHasRole } from '../role.ts';
import type { PageProps } from '../routes.ts';
import { TapFrame } from '../taps/frame.tsx';
import { millisecondsOf } from '../taps/spelling.ts';
import { Badge } from '../ui/badge.tsx';
import { count, dateTime, present } from '../ui/format.ts';
import { RecordPages, Records } from '../ui/records.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { RemoveDialog, SeekDialog } from './dialogs.tsx';

const DurableSubscriptions = graphql(`
  query DurableSubscriptions($tap: String!, $after: String) {
    durableSubscriptions(tap: $tap, after: $after, first: 50) {
      totalCount pageInfo { hasNextPage endCursor } nodes { ...DurableRow }
    }
  }
  fragment DurableRow on DurableSubscriptionRecord {
    id name principal attached throttled unacknowledged backlog lost oldestMessageAge oldestMessageAt expiresAt
    filter { __typename }
  }
`);

const AGES = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
] as const;

function ageOf(duration: string): string {
  const ms = millisecondsOf(duration) || 0;
  const [unit, size] = AGES.find(([, each]) => ms >= 2 * each) ?? ['s', 1000];
  return `${Math.floor(ms / size)} ${unit}`;
}

export function Page({ route }: PageProps<'subscriptions'>): JSX.Element {
  const mayRead = useHasRole('READER');
  return (
    <TapFrame name={route.name} view={route.view}>
      {() => (mayRead ? <Subscriptions route={route} /> : <Empty>Subscriptions need the role reader.</Empty>)}
    </TapFrame>
  );
}

function Subscriptions({ route }: PageProps<'subscriptions'>): JSX.Element {
  const { name: tap, after } = route;
  const reading = useQuery(DurableSubscriptions, { tap, after });
  const isAdmin = useHasRole('ADMIN');
  const [action, setAction] = useState<{ Dialog: typeof SeekDialog; row: DurableRowFragment }>();
  const current = reading.data?.durableSubscriptions.nodes.find(({ id }) => id === action?.row.id);
  const opener = (verb: string, Dialog: typeof SeekDialog, row: DurableRowFragment): JSX.Element => (
    <button type="button" aria-label={`${verb} ${row.name}`} onClick={() => setAction({ Dialog, row })}>
      {verb}
    </button>
  );
  return (
    <section class="card stack" aria-label="Durable subscriptions">
      <h2>{isAdmin ? 'Durable subscriptions' : 'Your durable subscriptions'}</h2>
      <Loaded what="Subscriptions" reading={reading} pick={(data) => data.durableSubscriptions.nodes}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty>
              None. A client makes one by subscribing to <code>durableMessages</code>.
            </Empty>
          ) : (
            <Records
              label="Subscriptions"
              rows={rows}
              columns={[
                ['Name', (row) => <Name {...row} />, 'wide'],
                ['Reader', (row) => <Reader {...row} />],
                ['Backlog', ({ backlog }) => count(backlog), 'number'],
                [
                  'Oldest',
                  ({ oldestMessageAge: age, oldestMessageAt: at }) =>
                    age && at ? <span title={dateTime(at)}>{ageOf(age)}</span> : 'none',
                  'number',
                ],
                ['Lost', ({ lost }) => (lost === '0' ? lost : <Badge tone="bad">{count(lost)}</Badge>), 'number'],
                ['Actions', (row) => [opener('Seek', SeekDialog, row), opener('Remove', RemoveDialog, row)], 'buttons'],
              ]}
            />
          )
        }
      </Loaded>
      <RecordPages route={route} listing={reading.data?.durableSubscriptions} />
      <p class="muted">
        A backlog is counted before the subscription's filter. Lost messages were taken by the tap's retention, and
        reach the reader as a gap. {!isAdmin && "Only an admin sees other callers' subscriptions."}
      </p>
      {action && <action.Dialog tap={tap} subscription={current ?? action.row} onClose={() => setAction(undefined)} />}
    </section>
  );
}

function Name({ name, principal, filter, expiresAt }: DurableRowFragment): JSX.Element {
  const facts = present(
    principal,
    filter && 'filtered',
    expiresAt && `reclaimed if unused until ${dateTime(expiresAt).slice(0, -3)}`,
  );
  return (
    <>
      <strong>{name}</strong>
      <p class="muted">{facts.join(' · ')}</p>
    </>
  );
}

function Reader({ attached, throttled, unacknowledged }: DurableRowFragment): JSX.Element {
  if (!attached) return <Badge>not attached</Badge>;
  return (
    <>
      <Badge tone={throttled ? 'warn' : 'good'}>{throttled ? 'attached, paused' : 'attached'}</Badge>
      {unacknowledged > 0 && <p class="muted">{count(unacknowledged)} unacknowledged</p>}
    </>
  );
}
