import type { Scope } from '../access/grant.ts';
import { whole } from '../model/place.ts';
import type { Backup } from '../store/backups.ts';
import type { Newest } from '../store/pages.ts';
import type { Restore } from '../store/restores.ts';
import { nameOf, type Target } from './target.ts';

// A document is of a whole broker or a whole vhost, and takes a grant that covers all of that.

interface Records<Query, Row> {
  find(id: string): Promise<Row | null>;
  list(query: Query, range: Newest): Promise<Row[]>;
  count(query: Query): Promise<number>;
}

/** An upload is of no broker, so no narrowed grant covers it. */
export function coversDocument(scope: Scope, { broker, vhost }: Pick<Backup | Restore, 'broker' | 'vhost'>): boolean {
  return broker === null ? !scope.isNarrowed : scope.covers(whole(broker, vhost));
}

export function requireWhole(scope: Scope, target: Pick<Target, 'broker' | 'vhost'>): void {
  scope.require(whole(target.broker.name, target.vhost), `all of ${nameOf(target)}`);
}

export function visibleRecords<Query, Row extends Backup | Restore>(
  records: Records<Query, Row>,
  scope: Scope,
): Records<Query, Row> {
  const isCovered = (row: Row): boolean => coversDocument(scope, row);
  const list = (query: Query, { before, limit }: Newest): Promise<Row[]> =>
    scope.list((most) => records.list(query, { before, limit: most }), isCovered, limit);
  return {
    list,
    count: (query) =>
      scope.count(
        (limit) => list(query, { before: undefined, limit }),
        () => records.count(query),
      ),
    find: (id) => records.find(id).then((row) => (row && isCovered(row) ? row : null)),
  };
}
