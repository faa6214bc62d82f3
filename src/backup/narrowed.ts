import { outsideGrant, type Scope } from '../access/grant.ts';
import { overriding, UNLIMITED } from '../access/views.ts';
import type { Backup, Newest, Restore } from '../model/backup.ts';
import { Failure } from '../model/failure.ts';
import { whole } from '../model/place.ts';
import type { Fleet } from '../port/fleet.ts';
import type { Backups } from './backups.ts';
import type { PlanInput } from './plan.ts';
import type { Restores } from './restores.ts';
import { checkVhost, nameOf, type Target } from './target.ts';
import { noSuchBackup } from './vault.ts';

// A document is of a whole broker or a whole vhost, and takes a grant that covers all of that.

type List<Query, Row> = (query: Query, range: Newest) => Promise<Row[]>;

/** An upload is of no broker, so no narrowed grant covers it. */
export function coversDocument(scope: Scope, { broker, vhost }: Pick<Backup | Restore, 'broker' | 'vhost'>): boolean {
  return broker === null ? !scope.isNarrowed : scope.covers(whole(broker, vhost));
}

export function requireWhole(scope: Scope, target: Pick<Target, 'broker' | 'vhost'>): void {
  if (!scope.covers(whole(target.broker.name, target.vhost))) throw outsideGrant(`all of ${nameOf(target)}`);
}

function filtered<Query, Row>(
  listAll: List<Query, Row>,
  keep: (rows: Row[]) => Row[] | Promise<Row[]>,
): { list: List<Query, Row>; count(query: Query): Promise<number> } {
  const list: List<Query, Row> = async (query, { before, limit }) =>
    (await keep(await listAll(query, { before, limit: UNLIMITED }))).slice(0, limit);
  return { list, count: async (query) => (await list(query, { before: undefined, limit: UNLIMITED })).length };
}

function recordsWithin<Query, Row extends Backup | Restore>(
  records: { find(id: string): Promise<Row | null>; list: List<Query, Row> },
  scope: Scope,
): ReturnType<typeof filtered<Query, Row>> & Pick<typeof records, 'find'> {
  return {
    ...filtered(records.list.bind(records), (rows) => rows.filter((row) => coversDocument(scope, row))),
    async find(id) {
      const row = await records.find(id);
      return row && coversDocument(scope, row) ? row : null;
    },
  };
}

/** The reads. Whatever takes a principal checks that itself, since the /backups routes call it too. */
export function backupsWithin(backups: Backups, scope: Scope): Backups {
  const { records } = backups;
  const visible = recordsWithin(records, scope);
  const downloads = filtered(records.downloads.bind(records), async (rows) => {
    // A download's record has no vhost; its backup has, for as long as that is kept.
    const ids = new Set((await visible.list({}, { before: undefined, limit: UNLIMITED })).map(({ id }) => id));
    return rows.filter(({ broker, backupId }) => ids.has(backupId) || coversDocument(scope, { broker, vhost: null }));
  });
  return overriding(backups, { records: { ...visible, downloads: downloads.list, countDownloads: downloads.count } });
}

/** `backups` and `fleet` are within the scope already. */
export function restoresWithin(restores: Restores, backups: Backups, fleet: Fleet, scope: Scope): Restores {
  const records = overriding(restores.records, recordsWithin(restores.records, scope));
  async function checked<Input extends PlanInput>(input: Input): Promise<Input> {
    const broker = fleet.require(input.broker);
    const backup = await backups.records.find(input.backup);
    if (!backup) throw noSuchBackup('backup');
    requireWhole(scope, { broker, vhost: backup.vhost === null ? null : (checkVhost(input.vhost) ?? backup.vhost) });
    return input;
  }
  return overriding(restores, {
    records,
    plan: async (input, ...rest) => restores.plan(await checked(input), ...rest),
    start: async (input, ...rest) => restores.start(await checked(input), ...rest),
    async follow(id) {
      if (await records.find(id)) return restores.follow(id);
      throw new Failure('NOT_FOUND', 'No restore has this id. `restores` lists them.', { field: 'id' });
    },
  });
}
