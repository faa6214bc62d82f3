import { sql } from 'drizzle-orm';
import { StartupError } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import { randomId } from '../model/random-id.ts';
import type { StoreSettings } from '../model/settings.ts';
import { AuditRecords } from './audit.ts';
import { BackupRecords } from './backups.ts';
import type { Engine } from './engines/engine.ts';
import { openEngine } from './engines/open.ts';
import { readFigures, type StoreFigures } from './figures.ts';
import { LeaseRecords } from './gateways/leases.ts';
import { LockRecords } from './gateways/locks.ts';
import { type Joining, Membership } from './gateways/membership.ts';
import { KeyIndex } from './log/key-index.ts';
import { LogReader } from './log/reader.ts';
import { LogSearch } from './log/search.ts';
import { IdSearch } from './log/search-ids.ts';
import { Tallies } from './log/tallies.ts';
import { LogTrimmer } from './log/trimmer.ts';
import { LogWriter } from './log/writer.ts';
import { QueueJobRecords } from './queue-jobs.ts';
import { ReplayRecords } from './replays.ts';
import { ResourceRecords } from './resources/resources.ts';
import { RestoreRecords } from './restores.ts';
import { Space } from './space.ts';
import { SubscriptionRecords } from './subscriptions/subscriptions.ts';
import { installation } from './tables.ts';
import { UnattendedRecords } from './unattended.ts';

export interface Store {
  /** Part of every name that this store's gateways make on a broker. */
  installationId: string;
  /** 16 random bytes that its gateways share. */
  cursorKey: Buffer;
  resources: ResourceRecords;
  /** As `resources`, but a write needs the gateway that `gatewayOn` names for its broker to be alive. */
  fencedResources(gatewayOn: (broker: string) => string): ResourceRecords;
  leases: LeaseRecords;
  locks: LockRecords;
  writer: LogWriter;
  reader: LogReader;
  search: LogSearch;
  ids: IdSearch;
  keys: KeyIndex;
  trimmer: LogTrimmer;
  space: Space;
  tallies: Tallies;
  unattended: UnattendedRecords;
  subscriptions: SubscriptionRecords;
  audit: AuditRecords;
  backups: BackupRecords;
  restores: RestoreRecords;
  replays: ReplayRecords;
  queueJobs: QueueJobRecords;
  /** Enters a gateway among those that share the store. Closing the store leaves again. */
  join(joining: Joining): Promise<Membership>;
  /** Null while it takes no writes, since the states in it are stale then. */
  figures(): Promise<StoreFigures | null>;
  /** Whether it takes writes. */
  isUsable(): Promise<boolean>;
  close(): Promise<void>;
}

async function readInstallation(
  { db }: Engine,
  wanted: string | undefined,
): Promise<{ id: string; cursorKey: string }> {
  await db
    .insert(installation)
    .values({ id: wanted ?? randomId(8) })
    .onConflictDoNothing();
  const [row] = await db.select().from(installation);
  if (!row) throw new Error('The store has no installation id.');
  if ((wanted ?? row.id) === row.id) return row;
  throw new StartupError(
    `store.installationId is ${wanted}, but this store belongs to the installation ${row.id}. Only an empty store can take an id.`,
  );
}

export async function openStore(settings: StoreSettings, logger: Logger, stop?: AbortSignal): Promise<Store> {
  return storeOn(await openEngine(settings, logger, stop), settings.installationId, logger);
}

export async function storeOn(engine: Engine, wantedId: string | undefined, logger: Logger): Promise<Store> {
  const { id, cursorKey } = await readInstallation(engine, wantedId).catch(async (error: unknown) => {
    await engine.close();
    throw error;
  });
  const space = new Space(engine);
  const { onChurn } = space;
  const memberships: Membership[] = [];
  const outage = (): string | null => {
    if (engine.sharing?.isReadOnly()) return 'The store is read-only.';
    return memberships.at(-1)?.isFailing ? "The store does not take writes; the gateway's log has the cause." : null;
  };
  return {
    installationId: id,
    cursorKey: Buffer.from(cursorKey.replaceAll('-', ''), 'hex'),
    resources: new ResourceRecords(engine, outage),
    fencedResources: (gatewayOn) => new ResourceRecords(engine, outage, gatewayOn),
    leases: new LeaseRecords(engine.db),
    locks: new LockRecords(engine.db),
    writer: new LogWriter(engine, space),
    reader: new LogReader(engine.db),
    search: new LogSearch(engine.db),
    ids: new IdSearch(engine.db),
    keys: new KeyIndex(engine.db),
    space,
    tallies: new Tallies(engine.db),
    unattended: new UnattendedRecords(engine.db),
    subscriptions: new SubscriptionRecords(engine.db, onChurn),
    audit: new AuditRecords(engine, onChurn),
    backups: new BackupRecords(engine, space),
    restores: new RestoreRecords(engine),
    replays: new ReplayRecords(engine),
    queueJobs: new QueueJobRecords(engine),
    trimmer: new LogTrimmer(engine, onChurn),
    join: async (joining) => {
      const membership = new Membership(engine, joining, logger);
      memberships.push(membership);
      await membership.join();
      return membership;
    },
    figures: async () => (outage() ? null : readFigures(engine.db)),
    // It changes no row, so a probe costs no sync; the heartbeat shows that commits go through.
    isUsable: () =>
      engine.db.execute(sql`delete from ${installation} where false`).then(
        () => outage() === null,
        () => false,
      ),
    close: async () => {
      await Promise.all(memberships.map((membership) => membership.leave()));
      await engine.close();
    },
  };
}
