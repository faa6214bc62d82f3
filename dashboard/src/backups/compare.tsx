import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { BackupChange, BackupRowFragment, DifferingObjectFragment } from '../generated/graphql.ts';
import { type PageProps, setParams } from '../routes.ts';
import { Badge } from '../ui/badge.tsx';
import { dateTime, plural, words } from '../ui/format.ts';
import { type Option, SelectField } from '../ui/labelled.tsx';
import { RecordPages, Records } from '../ui/records.tsx';
import { SearchBox } from '../ui/search-box.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { BROKER_READ_MS, placeOf } from './parts.tsx';

const ComparableSides = graphql(`
  query ComparableSides {
    brokers { name kind }
    backups(first: 500) { nodes { id broker vhost isVhost kind source createdAt } }
  }
`);

const BackupComparison = graphql(`
  query BackupComparison($from: ID!, $to: ID, $broker: String, $vhost: String, $after: String) {
    backupDifference(from: $from, to: $to, broker: $broker, vhost: $vhost) {
      objects(first: 100, after: $after) { totalCount pageInfo { hasNextPage endCursor } nodes { ...DifferingObject } }
    }
  }
  fragment DifferingObject on BackupObjectDifference { change section name fields { name before after isSecret } }
`);

interface Props extends PageProps<'backups'> {
  backup: BackupRowFragment;
}

/** The other side is in the address: a backup as `with`, or a broker as `live`. */
export function Comparison({ backup, route }: Props): JSX.Element {
  const { with: other, live, vhost } = route;
  const reading = useQuery(ComparableSides, {}, { polls: false });
  const chosen = other ? `with:${other}` : live ? `live:${live}` : '';

  function choose(side: string): void {
    const [, param, value] = /^(\w+):(.*)$/s.exec(side) ?? [];
    setParams({
      with: undefined,
      live: undefined,
      vhost: undefined,
      after: undefined,
      ...(param && { [param]: value }),
    });
  }

  return (
    <section class="card stack" aria-label="Comparison">
      <h2>Compare</h2>
      <Loaded what="What it can be compared with" reading={reading} pick={(data) => data}>
        {({ brokers, backups }) => (
          <div class="fields backup-choice">
            <SelectField
              label="Compare with"
              value={chosen}
              onInput={choose}
              options={[
                ['', 'Nothing yet'],
                ...brokers
                  .filter(({ kind }) => kind === backup.kind)
                  .map(({ name }): Option => [`live:${name}`, `${name}, as it is now`]),
                ...backups.nodes
                  .filter(
                    ({ id, kind, isVhost }) => id !== backup.id && kind === backup.kind && isVhost === backup.isVhost,
                  )
                  .map(
                    (each): Option => [
                      `with:${each.id}`,
                      `${dateTime(each.createdAt)}, ${words(each.source)}: ${placeOf(each)}`,
                    ],
                  ),
              ]}
            />
            {live && backup.isVhost && (
              <div class="backup-vhost">
                <span aria-hidden="true">Vhost</span>
                <SearchBox
                  label="Vhost on the broker"
                  value={vhost ?? backup.vhost ?? ''}
                  onSearch={(text) => setParams({ vhost: text, after: undefined }, { replace: true })}
                />
              </div>
            )}
          </div>
        )}
      </Loaded>
      {chosen && <Differences backup={backup} route={route} />}
    </section>
  );
}

function Differences({ backup, route }: Props): JSX.Element {
  const { with: to, live, vhost, after } = route;
  const side = to ? { to } : { broker: live, vhost: backup.isVhost ? (vhost ?? backup.vhost) : undefined };
  const reading = useQuery(
    BackupComparison,
    { from: backup.id, ...side, after },
    { polls: false, timeoutMs: BROKER_READ_MS },
  );
  const there = to ? 'in the other' : 'on the broker';
  const changes: Record<BackupChange, JSX.Element> = {
    ADDED: <Badge tone="ours">only {there}</Badge>,
    REMOVED: <Badge tone="bad">only in this backup</Badge>,
    CHANGED: <Badge tone="warn">differs</Badge>,
  };
  return (
    <>
      <Loaded what="The difference" reading={reading} pick={(data) => data.backupDifference?.objects}>
        {({ nodes, totalCount }) => (
          <>
            <Notice tone={totalCount === 0 ? 'good' : 'plain'}>
              {totalCount === 0 ? 'No difference.' : `A difference in ${plural(totalCount, 'object')}.`} Taps, and
              whatever a backup lacks, are not compared.
            </Notice>
            <Records
              label="Differences"
              rows={nodes}
              columns={[
                ['Change', ({ change }) => changes[change]],
                ['Section', ({ section }) => section],
                ['Object', (row) => <Fields {...row} there={there} />, 'wide'],
              ]}
            />
          </>
        )}
      </Loaded>
      <RecordPages route={route} listing={reading.data?.backupDifference?.objects} />
    </>
  );
}

function Fields({ name, change, fields, there }: DifferingObjectFragment & { there: string }): JSX.Element {
  const value = (text: string | null | undefined): JSX.Element =>
    text == null ? <em>absent</em> : <code>{text}</code>;
  return (
    <>
      {name}
      {change === 'CHANGED' && (
        <ul class="muted">
          {fields.map(({ name, before, after, isSecret }) => (
            <li key={name}>
              {name}: {value(before)} in this backup, {value(after)} {there}
              {isSecret && ' (a secret part is hidden)'}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
