import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import { words } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Time } from '../ui/time.tsx';
import { Item, isRecent, Unchecked } from './item.tsx';

const Jobs = graphql(`
  query RecentJobs {
    queueJobs { id action broker queue vhost state finishedAt detail }
    replays(states: [FAILED, INTERRUPTED]) { id tap { name } state finishedAt detail }
  }
`);

const BackupTroubles = graphql(`
  query BackupTroubles {
    backupStatuses { broker stale failure { at message } lastGood { createdAt } }
    restores(first: 50) { nodes { id broker state finishedAt detail } }
  }
`);

interface Job {
  state: string;
  finishedAt?: string | null;
  detail?: string | null;
}

const hasFailed = ({ state, finishedAt }: Job): boolean =>
  ['FAILED', 'INTERRUPTED', 'PARTIAL'].includes(state) && isRecent(finishedAt);

function Ending({ finishedAt, detail }: Job): JSX.Element {
  return (
    <>
      {finishedAt && (
        <>
          ended at <Time at={finishedAt} />.{' '}
        </>
      )}
      <Prose text={detail ?? ''} />
    </>
  );
}

/** For an operator. */
export function JobItems(): JSX.Element {
  const reading = useQuery(Jobs, {});
  return (
    <>
      {reading.data?.queueJobs.filter(hasFailed).map(({ id, action, broker, queue, vhost, ...job }) => (
        <Item
          key={id}
          label="failed"
          tone="bad"
          subject={`${words(action)} in ${queue} on ${broker}`}
          to={{ view: 'queue', broker, name: queue, vhost: vhost ?? undefined, job: id }}
        >
          <Ending {...job} />
        </Item>
      ))}
      {reading.data?.replays.filter(hasFailed).map(
        ({ id, tap, ...job }) =>
          tap && (
            <Item
              key={id}
              label={words(job.state)}
              tone="bad"
              subject={`replay of ${tap.name}`}
              to={{ view: 'replay', name: tap.name, replay: id }}
            >
              <Ending {...job} />
            </Item>
          ),
      )}
      <Unchecked what="Jobs" reading={reading} />
    </>
  );
}

/** For an admin. */
export function BackupItems(): JSX.Element {
  const reading = useQuery(BackupTroubles, {});
  return (
    <>
      {reading.data?.restores.nodes.filter(hasFailed).map(({ id, broker, ...job }) => (
        <Item
          key={id}
          label={words(job.state)}
          tone="bad"
          subject={`restore on ${broker}`}
          to={{ view: 'backups', broker, restore: id }}
        >
          <Ending {...job} />
        </Item>
      ))}
      {reading.data?.backupStatuses
        .filter(({ stale, failure }) => stale || failure)
        .map(({ broker, stale, failure, lastGood }) => (
          <Item
            key={broker}
            label={stale ? 'stale' : 'failed'}
            tone="warn"
            subject={`backups of ${broker}`}
            to={{ view: 'backups', broker }}
          >
            {lastGood ? (
              <>
                The last good one is from <Time at={lastGood.createdAt} />.
              </>
            ) : (
              'There is no good one.'
            )}{' '}
            <Prose text={failure?.message ?? ''} />
          </Item>
        ))}
      <Unchecked what="Backups" reading={reading} />
    </>
  );
}
