import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { RestoreDetailsFragment, RestoreOutcome } from '../generated/graphql.ts';
import { type PageProps, setParams } from '../routes.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { count, words } from '../ui/format.ts';
import { type Option, SelectField } from '../ui/labelled.tsx';
import { Prose } from '../ui/prose.tsx';
import { FactList, RecordPages, Records } from '../ui/records.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { useProgress } from '../ui/use-progress.ts';
import { BackToAll, BackupLink, placeOf, RestoreBadge } from './parts.tsx';

const OneRestore = graphql(`
  query OneRestore($id: ID!) { restore(id: $id) { ...RestoreDetails } }
  fragment RestoreDetails on Restore {
    id broker vhost state detail mode force startedAt startedBy finishedAt
    progress { phase done total }
    counts { outcome count }
    backup { id createdAt }
    safetyBackup { id createdAt }
  }
`);

const RestoreReport = graphql(`
  query RestoreReport($id: ID!, $outcomes: [RestoreOutcome!], $after: String) {
    restore(id: $id) {
      report(outcomes: $outcomes, after: $after, first: 100) {
        totalCount pageInfo { hasNextPage endCursor } nodes { outcome section name detail }
      }
    }
  }
`);

const TONES: Record<RestoreOutcome, Tone> = {
  FAILED: 'bad',
  CONFLICT: 'bad',
  DELETED: 'warn',
  RESTORED: 'good',
  SKIPPED: 'plain',
  UNCHANGED: 'plain',
};
const NOTABLE = Object.keys(TONES).filter((outcome) => outcome !== 'UNCHANGED');

interface Props extends PageProps<'backups'> {
  restore: RestoreDetailsFragment;
}

export function RestorePage({ id, route }: PageProps<'backups'> & { id: string }): JSX.Element {
  const reading = useProgress(OneRestore, { id }, ({ restore }) => restore?.state === 'RUNNING');
  return (
    <>
      <BackToAll />
      {!reading.data?.restore && <h1>Restore</h1>}
      <Loaded what="The restore" reading={reading} pick={(data) => data.restore} ifAbsent="There is no such restore.">
        {(restore) => <Details restore={restore} route={route} />}
      </Loaded>
    </>
  );
}

function Details({ restore, route }: Props): JSX.Element {
  const { state, detail, progress, mode, force, backup, safetyBackup, finishedAt } = restore;
  const step = `${progress.phase}, ${count(progress.done)} of ${count(progress.total)}`;
  const pruning = `Deletes what the backup lacks${force ? ', even queues in use' : ''}`;
  return (
    <>
      <header class="row">
        <h1>Restore onto {placeOf(restore)}</h1>
        <span role="status">
          <RestoreBadge state={state} />
        </span>
      </header>
      {detail && (
        <Notice tone="bad">
          <Prose text={detail} />
        </Notice>
      )}
      <section class="card stack" aria-label="Restore">
        {state === 'RUNNING' && (
          <label>
            Now: {step}. It goes on if you leave this page.
            <progress class="restore-progress" value={progress.done} max={progress.total || 1} />
          </label>
        )}
        <FactList
          facts={[
            ['Backup', backup ? <BackupLink key="backup" {...backup} /> : 'removed since'],
            ['Mode', mode === 'PRUNE' ? pruning : 'Merges, and deletes nothing'],
            ['Started', <Time key="start" at={restore.startedAt} />],
            ['By', restore.startedBy],
            ['Ended', finishedAt && <Time key="end" at={finishedAt} />],
            ['Last step', state !== 'RUNNING' && !restore.counts && step],
            ['Safety backup', safetyBackup && <BackupLink key="safety" {...safetyBackup} />],
          ]}
        />
        {safetyBackup && (
          <p class="muted">To go back, restore the safety backup, and have it delete what that backup lacks.</p>
        )}
      </section>
      {state !== 'RUNNING' && (
        <section class="card stack" aria-label="Report">
          <h2>Report</h2>
          {restore.counts ? (
            <Report restore={restore} route={route} />
          ) : (
            <Empty>
              It ended without reading the broker back. Compare the backup with the broker to see what it holds.
            </Empty>
          )}
        </section>
      )}
    </>
  );
}

function Report({ restore: { id, counts }, route }: Props): JSX.Element {
  const { outcome, after } = route;
  const outcomes = (outcome ? [outcome] : NOTABLE) as RestoreOutcome[];
  const reading = useQuery(RestoreReport, { id, outcomes, after }, { polls: false });
  const found = (counts ?? []).filter((each) => each.count > 0);
  const counted = found.map((each): Option => [each.outcome, `${count(each.count)} ${words(each.outcome)}`]);
  return (
    <>
      <p>{counted.map(([, text]) => text).join(' · ')}</p>
      <div class="fields backup-choice">
        <SelectField
          label="Show"
          value={outcome}
          options={[['', 'All but the unchanged'], ...counted]}
          onInput={(chosen) => setParams({ outcome: chosen, after: undefined })}
        />
      </div>
      <Loaded what="The report" reading={reading} pick={(data) => data.restore?.report?.nodes}>
        {(rows) => (
          <Records
            label="Objects"
            rows={rows}
            columns={[
              ['Outcome', (row) => <Badge tone={TONES[row.outcome]}>{words(row.outcome)}</Badge>],
              ['Section', ({ section }) => section],
              [
                'Object',
                ({ name, detail }) => (
                  <>
                    {name} <p class="muted">{detail && <Prose text={detail} />}</p>
                  </>
                ),
                'wide',
              ],
            ]}
          />
        )}
      </Loaded>
      <RecordPages route={route} listing={reading.data?.restore?.report} />
    </>
  );
}
