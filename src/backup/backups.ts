import { Scope, scopeOf, UNLIMITED } from '../access/grant.ts';
import { requireAccepted } from '../model/confirmation.ts';
import { Failure } from '../model/failure.ts';
import type { Hazard, HazardCode } from '../model/hazard.ts';
import type { Maybe } from '../model/input.ts';
import type { Principal } from '../model/principal.ts';
import type { Contents } from '../port/definitions.ts';
import type { Backup, BackupRecords, Download } from '../store/backups.ts';
import { type CompareInput, type Comparison, compareBackup } from './compare.ts';
import { decodeFile, decodeStored, describeFile, redacted, requireJson } from './file.ts';
import type { Parts } from './parts.ts';
import { noSuchBackup } from './sealed.ts';
import { type BackupFailure, type BackupStatus, failureOf, statusOf } from './status.ts';
import { takeBackup } from './take.ts';
import { checkVhost } from './target.ts';
import { coversDocument, requireWhole, visibleRecords } from './visible.ts';

export interface CreateBackupInput {
  broker: string;
  vhost?: Maybe<string>;
  acceptHazards?: Maybe<readonly HazardCode[]>;
}

export class Backups {
  /** For reading what is known of backups without unsealing them. */
  readonly records: Pick<BackupRecords, 'find' | 'list' | 'count' | 'downloads' | 'countDownloads'>;
  readonly #parts: Parts;
  readonly #scope: Scope;

  constructor(parts: Parts, scope = Scope.EVERYTHING) {
    const all = parts.store.backups;
    const visible = visibleRecords(all, scope);
    const downloads: BackupRecords['downloads'] = async (id, { before, limit }) => {
      // A download's record has no vhost; its backup has, for as long as that is kept.
      const kept = scope.isNarrowed ? await visible.list({}, { before: undefined, limit: UNLIMITED }) : [];
      const ids = new Set(kept.map((backup) => backup.id));
      const isCovered = ({ broker, backupId }: Download): boolean =>
        ids.has(backupId) || coversDocument(scope, { broker, vhost: null });
      return scope.list((most) => all.downloads(id, { before, limit: most }), isCovered, limit);
    };
    const countDownloads: BackupRecords['countDownloads'] = (id) =>
      scope.count(
        (limit) => downloads(id, { before: undefined, limit }),
        () => all.countDownloads(id),
      );
    this.records = { ...visible, downloads, countDownloads };
    this.#parts = parts;
    this.#scope = scope;
  }

  /** Whatever takes a principal checks that itself, since the /backups routes call it too. */
  within(scope: Scope): Backups {
    return new Backups(this.#parts, scope);
  }

  async create(input: CreateBackupInput, principal: Principal): Promise<{ backup: Backup; hazards: Hazard[] }> {
    const scope = scopeOf(principal);
    const broker = this.#parts.fleet.within(scope).require(input.broker);
    const vhost = checkVhost(input.vhost);
    requireWhole(scope, { broker, vhost });
    const check = (hazards: Hazard[]): void => requireAccepted(hazards, input.acceptHazards ?? []);
    return takeBackup(this.#parts, { source: 'TAKEN', broker, vhost, createdBy: principal.id, check });
  }

  compare(input: CompareInput): Promise<Comparison> {
    return compareBackup(this.#parts, this.#scope, input);
  }

  statuses(): Promise<BackupStatus[]> {
    const covered = [...this.#parts.settings.keys()].filter((broker) =>
      coversDocument(this.#scope, { broker, vhost: null }),
    );
    return Promise.all(covered.map((broker) => statusOf(this.#parts, broker)));
  }

  failure(status: BackupStatus): Promise<BackupFailure | null> {
    return failureOf(this.#parts, status);
  }

  async upload(bytes: Buffer, principal: Principal): Promise<Backup> {
    const { sealed, formats } = this.#parts;
    const scope = scopeOf(principal);
    if (scope.isNarrowed) throw scope.refusal('uploads, which belong to no broker');
    sealed.requireSeal();
    const text = decodeFile(bytes);
    requireJson(text);
    const described = describeFile(text, formats);
    if (!described) {
      throw new Failure('INVALID_INPUT', 'The file is neither RabbitMQ definitions nor a Tapline backup of Artemis.');
    }
    if (described.contents.sections.every(({ names }) => names.length === 0)) {
      throw new Failure('INVALID_INPUT', `The file is empty of objects: ${described.contents.summary}.`);
    }
    return sealed.put(bytes, described, { source: 'UPLOADED', broker: null, vhost: null, createdBy: principal.id });
  }

  /** The record is committed first: without it, no bytes leave. */
  async download(
    id: string,
    format: Download['format'],
    principal: Principal,
    address: string | null,
  ): Promise<Buffer> {
    const { sealed, store, logger } = this.#parts;
    const backup = await sealed.require(id, 'id');
    if (!coversDocument(scopeOf(principal), backup)) throw noSuchBackup('id');
    const bytes = format === 'XML' ? (await this.#asConfigFile(backup))?.bytes : await sealed.open(backup);
    if (!bytes) throw new Failure('UNSUPPORTED', 'Only an Artemis backup has a broker.xml.', { field: 'format' });
    const { sha256, broker } = backup;
    const facts = { sha256, broker, format, address };
    const description = `download ${JSON.stringify({ id, format, sha256, address })}`;
    await this.#parts.audit.note({ actor: principal.id, action: 'BACKUP_DOWNLOAD', broker, node: null, description });
    await store.backups.recordDownload({ ...facts, backupId: id, principal: principal.id, at: new Date() });
    logger.info({ actor: principal.id, backup: id, ...facts }, 'backup downloaded');
    return bytes;
  }

  async configFileNotes(backup: Backup): Promise<string[] | null> {
    return (await this.#parts.limit(() => this.#asConfigFile(backup)))?.notes ?? null;
  }

  async sections({ id }: Backup): Promise<Contents['sections']> {
    const sections = await this.#parts.store.backups.sections(id);
    if (!sections) throw noSuchBackup('id');
    return sections;
  }

  async remove(id: string, principal: Principal): Promise<Backup> {
    const { sealed, store, logger } = this.#parts;
    const backup = await sealed.require(id, 'id');
    const scope = scopeOf(principal);
    if (!coversDocument(scope, backup)) throw scope.refusal('this backup');
    const restore = await store.restores.runningWith(id);
    if (restore) {
      throw new Failure('CONFLICT', `Restore ${restore.id} is using this backup. Wait until it ends.`, { field: 'id' });
    }
    await store.backups.remove(backup);
    logger.info({ actor: principal.id, backup: id, sha256: backup.sha256 }, 'backup removed');
    return backup;
  }

  async #asConfigFile(backup: Backup): Promise<{ bytes: Buffer; notes: string[] } | null> {
    const format = this.#parts.formats.find(({ kind }) => kind === backup.kind);
    if (!format?.asConfigFile) return null;
    const text = decodeStored(await this.#parts.sealed.open(backup));
    try {
      const { xml, notes } = format.asConfigFile(text);
      return { bytes: Buffer.from(xml), notes };
    } catch (error) {
      throw redacted(error);
    }
  }
}
