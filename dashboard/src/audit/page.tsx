import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { AuditAction, AuditFilter, AuditOutcome, AuditRowFragment } from '../generated/graphql.ts';
import { useHasRole } from '../role.ts';
import { hrefOf, type PageProps, setParams } from '../routes.ts';
import { BrokerKinds } from '../taps/broker-kinds.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { plural, present, words } from '../ui/format.ts';
import { MomentField, type Option, SelectField } from '../ui/labelled.tsx';
import { Prose } from '../ui/prose.tsx';
import { RecordPages, Records } from '../ui/records.tsx';
import { SearchBox } from '../ui/search-box.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import './audit.css';

const AuditEvents = graphql(`
  query AuditEvents($filter: AuditFilter, $after: String) {
    auditEvents(filter: $filter, after: $after, first: 50) {
      totalCount pageInfo { hasNextPage endCursor } nodes { ...AuditRow }
    }
  }
  fragment AuditRow on AuditEvent { id at actor action broker node description outcome detail attempts }
`);

const ACTIONS: Record<AuditAction, string> = {
  MUTATION: 'mutation',
  BROKER_WRITE: 'broker write',
  BROWSE: 'queue browsed',
  STREAM_OPEN: 'stream opened',
  BACKUP_DOWNLOAD: 'backup downloaded',
  SCHEDULED_BACKUP: 'scheduled backup',
  BACKUP_EXPIRY: 'backup expired',
};
const OUTCOMES: Record<AuditOutcome, Tone> = {
  SUCCEEDED: 'good',
  ACCEPTED: 'good',
  FAILED: 'bad',
  NOT_SENT: 'plain',
  UNKNOWN: 'warn',
};
const ANY: Option = ['', 'Any'];

export function Page({ route }: PageProps<'audit'>): JSX.Element {
  return (
    <>
      <h1>Audit trail</h1>
      {useHasRole('ADMIN') ? <Trail route={route} /> : <Empty>The audit trail needs the role admin.</Empty>}
    </>
  );
}

function Trail({ route }: PageProps<'audit'>): JSX.Element {
  const { actor, broker, action, outcome, from, before, after } = route;
  const filter = { actor, broker, action, outcome, from, before } as AuditFilter;
  const reading = useQuery(AuditEvents, { filter, after });
  const brokers = useQuery(BrokerKinds, {}, { polls: false }).data?.brokers ?? [];
  const isFiltered = Object.values(filter).some(Boolean);
  const of = (name: keyof AuditFilter, replace = false) => ({
    value: route[name],
    onInput: (text: string) => setParams({ [name]: text, after: undefined }, { replace }),
  });
  return (
    <>
      <search class="fields audit-filter" aria-label="Filter the audit trail">
        <div>
          <span aria-hidden="true">Actor</span>
          <SearchBox label="Whole name of an actor" value={actor ?? ''} onSearch={of('actor', true).onInput} />
        </div>
        <SelectField
          label="Broker"
          {...of('broker')}
          options={[ANY, ...brokers.map(({ name }): Option => [name, name])]}
        />
        <SelectField label="Action" {...of('action')} options={[ANY, ...Object.entries(ACTIONS)]} />
        <SelectField
          label="Outcome"
          {...of('outcome')}
          options={[ANY, ...Object.keys(OUTCOMES).map((each): Option => [each, words(each)])]}
        />
        <MomentField label="From" {...of('from', true)} />
        <MomentField label="Before" {...of('before', true)} />
      </search>
      <section class="card stack" aria-label="Events">
        <Loaded what="The audit trail" reading={reading} pick={(data) => data.auditEvents}>
          {({ nodes, totalCount }) =>
            nodes.length === 0 ? (
              <Empty>
                {isFiltered ? 'No event matches.' : 'No event is on record.'}{' '}
                {actor && 'An actor is named in full, such as token:ops, local or reconciler.'}
              </Empty>
            ) : (
              <>
                <h2>{plural(totalCount, 'event')}, newest first</h2>
                <Records
                  label="Events"
                  rows={nodes}
                  columns={[
                    ['Time', ({ at }) => <Time at={at} />],
                    [
                      'Actor',
                      (row) => <a href={hrefOf({ ...route, actor: row.actor, after: undefined })}>{row.actor}</a>,
                    ],
                    ['Outcome', (row) => <Badge tone={OUTCOMES[row.outcome]}>{words(row.outcome)}</Badge>],
                    ['What', (row) => <Description {...row} />, 'wide'],
                  ]}
                />
              </>
            )
          }
        </Loaded>
        <RecordPages route={route} listing={reading.data?.auditEvents} />
        {isFiltered && (
          <p>
            <a href={hrefOf({ view: 'audit' })}>Clear the filter</a>
          </p>
        )}
      </section>
    </>
  );
}

function Description({ action, broker, node, attempts, description, detail }: AuditRowFragment): JSX.Element {
  const facts = present(
    ACTIONS[action],
    present(broker, node).join(' / '),
    attempts > 1 && plural(attempts, 'attempt'),
  );
  return (
    <>
      <p class="muted">{facts.join(' · ')}</p>
      <code>{description}</code>
      {detail && (
        <p>
          <Prose text={detail} />
        </p>
      )}
    </>
  );
}
