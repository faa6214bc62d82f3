import { createHash } from 'node:crypto';
import { Failure } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import { randomId } from '../model/random-id.ts';
import type { Backup, BackupRecords } from '../store/backups.ts';
import type { Described } from './file.ts';
import { SEAL_VERSION, Seal } from './seal.ts';

type Provenance = Pick<Backup, 'source' | 'broker' | 'vhost' | 'createdBy'>;

export function noSuchBackup(field: string): Failure {
  return new Failure('NOT_FOUND', 'No backup has this id. It may have been removed; `backups` lists them.', { field });
}

/** The only way by which a backup's bytes enter or leave the store. */
export class SealedBackups {
  readonly #records: BackupRecords;
  readonly #seal: Seal | null;
  readonly #logger: Logger;

  constructor(records: BackupRecords, secretKey: Buffer | null, logger: Logger) {
    this.#records = records;
    this.#seal = secretKey && new Seal(secretKey);
    this.#logger = logger;
  }

  /** Of the backups that this gateway can open. Empty without a key. */
  get keyId(): string {
    return this.#seal?.keyId ?? '';
  }

  requireSeal(): Seal {
    if (this.#seal) return this.#seal;
    throw new Failure(
      'REFUSED',
      'Backups hold credentials and are stored sealed, and this gateway has no key. Set secretKey in its configuration to 64 hexadecimal digits (openssl rand -hex 32), and restart it.',
    );
  }

  async require(id: string, field: string): Promise<Backup> {
    const backup = await this.#records.find(id);
    if (!backup) throw noSuchBackup(field);
    return backup;
  }

  async put(bytes: Buffer, { kind, contents }: Described, provenance: Provenance): Promise<Backup> {
    const seal = this.requireSeal();
    const sections = contents.sections.map(({ name, names }) => ({ name, count: names.length }));
    const backup = {
      ...provenance,
      id: randomId(16),
      kind,
      contents: { ...contents, sections },
      sha256: createHash('sha256').update(bytes).digest('hex'),
      size: bytes.length,
      keyId: seal.keyId,
      sealVersion: SEAL_VERSION,
      createdAt: new Date(),
    };
    const stored = await this.#records.create(backup, contents.sections, await seal.close(backup, bytes));
    const { id, createdBy: actor, source, broker, vhost, sha256 } = stored;
    this.#logger.info({ actor, backup: id, source, broker, vhost, sha256, summary: contents.summary }, 'backup stored');
    return stored;
  }

  async open(backup: Backup): Promise<Buffer> {
    const seal = this.requireSeal();
    try {
      return await seal.open(backup, await this.#records.sealed(backup.id));
    } catch (error) {
      // One that was removed while it was being read is not damaged.
      await this.require(backup.id, 'backup');
      throw error;
    }
  }
}
