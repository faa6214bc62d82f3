import { and, desc, eq, getTableColumns, inArray, isNull, lt, type SQL } from 'drizzle-orm';
import type { Maybe } from '../model/input.ts';
import type { Contents } from '../port/definitions.ts';
import type { Engine } from './engines/engine.ts';
import type { Newest } from './pages.ts';
import type { Space } from './space.ts';
import { backupDownloads, backupParts, backups } from './tables.ts';
import { matches } from './text.ts';

/** What is known of a backup without unsealing it. */
export type Backup = Omit<typeof backups.$inferSelect, 'names'>;

export type Download = typeof backupDownloads.$inferSelect;

interface BackupQuery {
  broker?: Maybe<string>;
  vhost?: Maybe<string>;
  source?: Maybe<Backup['source']>;
  keyId?: Maybe<string>;
}

const PART_BYTES = 1024 * 1024;
const { names: _names, ...LISTED } = getTableColumns(backups);

function matching({ broker, vhost, source, keyId }: BackupQuery): SQL | undefined {
  return and(
    matches(backups.broker, broker),
    matches(backups.vhost, vhost),
    matches(backups.source, source),
    matches(backups.keyId, keyId),
  );
}

/** Backups, which arrive here sealed, and the record of their downloads. */
export class BackupRecords {
  readonly #engine: Engine;
  readonly #space: Space;

  constructor(engine: Engine, space: Space) {
    this.#engine = engine;
    this.#space = space;
  }

  async create(
    backup: Omit<Backup, 'sequence' | 'keptSince'>,
    sections: Contents['sections'],
    sealed: Buffer,
  ): Promise<Backup> {
    this.#space.requireRoom(sealed.length);
    this.#space.onChurn(sealed.length + JSON.stringify(sections).length);
    return this.#engine.transaction(async ({ db }) => {
      const [row] = await db
        .insert(backups)
        .values({ ...backup, names: sections })
        .returning({ sequence: backups.sequence, keptSince: backups.keptSince });
      if (!row) throw new Error('The store gave the backup no sequence number.');
      for (let position = 0; position * PART_BYTES < sealed.length; position++) {
        const bytes = sealed.subarray(position * PART_BYTES, (position + 1) * PART_BYTES);
        // A copy: the embedded engine's thread would be sent the whole buffer behind a view.
        await db.insert(backupParts).values({ backupId: backup.id, position, bytes: Buffer.from(bytes) });
      }
      return { ...backup, ...row };
    });
  }

  async find(id: string): Promise<Backup | null> {
    const [backup] = await this.#select(matches(backups.id, id), 1);
    return backup ?? null;
  }

  /** A null vhost stands for the whole broker. A safety backup does not count: its size is never checked. */
  async lastGood(broker: string, vhost: string | null, keyId?: string): Promise<Backup | null> {
    const ofWhole = vhost === null ? isNull(backups.vhost) : undefined;
    const isChecked = inArray(backups.source, ['TAKEN', 'SCHEDULED']);
    const [backup] = await this.#select(and(matching({ broker, vhost, keyId }), isChecked, ofWhole), 1);
    return backup ?? null;
  }

  list(query: BackupQuery, { before, limit }: Newest): Promise<Backup[]> {
    return this.#select(and(matching(query), before === undefined ? undefined : lt(backups.sequence, before)), limit);
  }

  async count(query: BackupQuery): Promise<number> {
    return this.#engine.db.$count(backups, matching(query));
  }

  /** Null if the backup is gone. */
  async sections(id: string): Promise<Contents['sections'] | null> {
    const [row] = await this.#engine.db.select({ names: backups.names }).from(backups).where(eq(backups.id, id));
    return row?.names ?? null;
  }

  /** As much as there is: only unsealing tells whether it is whole. */
  async sealed(id: string): Promise<Buffer> {
    const parts: Buffer[] = [];
    while ((parts.at(-1)?.length ?? PART_BYTES) === PART_BYTES) {
      const [part] = await this.#engine.db
        .select({ bytes: backupParts.bytes })
        .from(backupParts)
        .where(and(eq(backupParts.backupId, id), eq(backupParts.position, parts.length)));
      if (!part) break;
      parts.push(part.bytes);
    }
    return Buffer.concat(parts);
  }

  /** False if it was gone already. */
  async remove({ id, size }: Backup): Promise<boolean> {
    this.#space.onChurn(size);
    const removed = await this.#engine.db.delete(backups).where(eq(backups.id, id)).returning({ id: backups.id });
    return removed.length > 0;
  }

  async recordDownload(download: Omit<Download, 'sequence'>): Promise<void> {
    await this.#engine.db.insert(backupDownloads).values(download);
  }

  downloads(backupId: Maybe<string>, { before, limit }: Newest): Promise<Download[]> {
    const { sequence } = backupDownloads;
    return this.#engine.db
      .select()
      .from(backupDownloads)
      .where(and(matches(backupDownloads.backupId, backupId), before === undefined ? undefined : lt(sequence, before)))
      .orderBy(desc(sequence))
      .limit(limit);
  }

  async countDownloads(backupId: Maybe<string>): Promise<number> {
    return this.#engine.db.$count(backupDownloads, matches(backupDownloads.backupId, backupId));
  }

  #select(where: SQL | undefined, limit: number): Promise<Backup[]> {
    return this.#engine.db.select(LISTED).from(backups).where(where).orderBy(desc(backups.sequence)).limit(limit);
  }
}
