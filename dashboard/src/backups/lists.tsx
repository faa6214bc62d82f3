import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { BackupScheduleFragment } from '../generated/graphql.ts';
import { hrefOf, type PageProps, setParams } from '../routes.ts';
import { BrokerKinds } from '../taps/broker-kinds.ts';
import { MILLISECONDS, millisecondsOf, spellAmount } from '../taps/spelling.ts';
import { Badge } from '../ui/badge.tsx';
import { size, words } from '../ui/format.ts';
import { type Option, SelectField } from '../ui/labelled.tsx';
import { Prose } from '../ui/prose.tsx';
import { RecordPages, Records } from '../ui/records.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { TakeDialog, UploadDialog } from './add.tsx';
import { BackupLink, placeOf, RestoreBadge } from './parts.tsx';

const BackupSchedules = graphql(`
  query BackupSchedules { backupStatuses { ...BackupSchedule } }
  fragment BackupSchedule on BackupStatus { broker every nextAt stale lastGood { id createdAt } failure { at message } }
`);

const BackupList = graphql(`
  query BackupList($broker: String, $after: String) {
    backups(broker: $broker, after: $after, first: 20) {
      totalCount pageInfo { hasNextPage endCursor } nodes { ...BackupRow }
    }
  }
`);

const RestoreList = graphql(`
  query RestoreList($broker: String, $after: String) {
    restores(broker: $broker, after: $after, first: 10) {
      totalCount pageInfo { hasNextPage endCursor } nodes { id broker vhost state startedAt startedBy summary }
    }
  }
`);

export function BackupLists({ route }: PageProps<'backups'>): JSX.Element {
  const { broker, after, restoresAfter } = route;
  const [dialog, setDialog] = useState<'take' | 'upload'>();
  const brokers = useQuery(BrokerKinds, {}, { polls: false }).data?.brokers ?? [];
  const schedules = useQuery(BackupSchedules, {});
  const backups = useQuery(BackupList, { broker, after });
  const restores = useQuery(RestoreList, { broker, after: restoresAfter });
  const close = (): void => setDialog(undefined);
  return (
    <>
      <header class="row">
        <h1>Backups</h1>
        <span class="muted grow">A broker's definitions, never its messages</span>
        <button type="button" onClick={() => setDialog('upload')}>
          Upload a file
        </button>
        <button type="button" class="primary" onClick={() => setDialog('take')}>
          Take a backup
        </button>
      </header>
      <div class="fields backup-choice">
        <SelectField
          label="Show"
          value={broker}
          options={[['', 'All brokers, and uploads'], ...brokers.map(({ name }): Option => [name, name])]}
          onInput={(name) => setParams({ broker: name, after: undefined, restoresAfter: undefined })}
        />
      </div>
      <section class="card stack" aria-label="Schedules">
        <h2>Schedules</h2>
        <Loaded what="Schedules" reading={schedules} pick={(data) => data.backupStatuses}>
          {(all) => <Schedules rows={all.filter((each) => !broker || each.broker === broker)} />}
        </Loaded>
      </section>
      <section class="card stack" aria-label="Stored backups">
        <h2>Stored backups, newest first</h2>
        <Loaded what="Backups" reading={backups} pick={(data) => data.backups.nodes}>
          {(rows) => (
            <>
              {rows.length === 0 && <Empty>No backup is stored.</Empty>}
              <Records
                label="Backups"
                rows={rows}
                columns={[
                  ['Stored', (row) => <BackupLink {...row} />],
                  ['Of', placeOf],
                  ['Source', ({ source }) => <Badge>{words(source)}</Badge>],
                  ['Holds', ({ summary }) => <span class="muted">{summary}</span>, 'wide'],
                  ['Size', (row) => size(row.size), 'number'],
                ]}
              />
            </>
          )}
        </Loaded>
        <RecordPages route={route} listing={backups.data?.backups} />
      </section>
      <section class="card stack" aria-label="Restores">
        <h2>Restores, newest first</h2>
        <Loaded what="Restores" reading={restores} pick={(data) => data.restores.nodes}>
          {(rows) => (
            <>
              {rows.length === 0 && <Empty>No restore is on record. Open a backup to restore it.</Empty>}
              <Records
                label="Restores"
                rows={rows}
                columns={[
                  [
                    'Started',
                    ({ id, startedAt }) => (
                      <a href={hrefOf({ view: 'backups', restore: id })}>
                        <Time at={startedAt} />
                      </a>
                    ),
                  ],
                  ['Onto', placeOf],
                  ['State', ({ state }) => <RestoreBadge state={state} />],
                  ['Report', ({ summary }) => summary && <span class="muted">{summary}</span>, 'wide'],
                  ['By', ({ startedBy }) => startedBy],
                ]}
              />
            </>
          )}
        </Loaded>
        <RecordPages route={route} param="restoresAfter" listing={restores.data?.restores} />
      </section>
      {dialog === 'take' && <TakeDialog broker={broker} onClose={close} />}
      {dialog === 'upload' && <UploadDialog onClose={close} />}
    </>
  );
}

function Schedules({ rows }: { rows: BackupScheduleFragment[] }): JSX.Element {
  if (rows.length === 0) return <Empty>Your grant covers no whole broker here, so no schedule is shown.</Empty>;
  return (
    <Records
      label="Schedules"
      rows={rows}
      columns={[
        ['Broker', ({ broker }) => broker],
        ['Last good backup', ({ lastGood }) => (lastGood ? <BackupLink {...lastGood} /> : 'none')],
        ['Schedule', (row) => <Schedule {...row} />, 'wide'],
      ]}
    />
  );
}

function Schedule({ every, nextAt, stale, failure }: BackupScheduleFragment): JSX.Element {
  if (!every || !nextAt) return <span class="muted">None. A schedule is set in the configuration file.</span>;
  return (
    <>
      {stale && <Badge tone="bad">stale</Badge>} Every {spellAmount(millisecondsOf(every), MILLISECONDS)}, next at{' '}
      <Time at={nextAt} />
      {failure && (
        <p>
          <Badge tone="bad">failed</Badge> at <Time at={failure.at} />: <Prose text={failure.message} />
        </p>
      )}
    </>
  );
}
