import type { Scope } from '../access/grant.ts';
import { invalid, type Maybe } from '../model/input.ts';
import { vendorOf } from '../port/registry.ts';
import type { Backup } from '../store/backups.ts';
import { differenceOf, type ObjectDifference } from './difference.ts';
import { decodeStored, redacted } from './file.ts';
import type { Parts } from './parts.ts';
import { targetVhost } from './plan.ts';
import { noSuchBackup } from './sealed.ts';
import { checkVhost, exportFrom, targetOf } from './target.ts';
import { requireWhole, visibleRecords } from './visible.ts';

export interface CompareInput {
  from: string;
  to?: Maybe<string>;
  broker?: Maybe<string>;
  vhost?: Maybe<string>;
}

export interface Comparison {
  from: Backup;
  /** Null for the live broker. */
  to: Backup | null;
  broker: string | null;
  vhost: string | null;
  objects: ObjectDifference[];
}

type Side = Pick<Comparison, 'to' | 'broker' | 'vhost'> & { read(): Promise<Buffer> };

function extentOf({ kind, contents }: Backup): string {
  return `${contents.isVhost ? 'one vhost' : 'a whole broker'} of ${vendorOf(kind).name}`;
}

async function requireVisible({ store }: Parts, scope: Scope, id: string, field: string): Promise<Backup> {
  const backup = await visibleRecords(store.backups, scope).find(id);
  if (!backup) throw noSuchBackup(field);
  return backup;
}

async function storedSide(parts: Parts, scope: Scope, from: Backup, id: string): Promise<Side> {
  const to = await requireVisible(parts, scope, id, 'to');
  if (extentOf(from) !== extentOf(to)) throw invalid('to', `is a backup of ${extentOf(to)}, not of ${extentOf(from)}`);
  return { to, broker: to.broker, vhost: to.vhost, read: () => parts.sealed.open(to) };
}

async function liveSide(parts: Parts, scope: Scope, from: Backup, input: CompareInput): Promise<Side> {
  const name = input.broker ?? from.broker;
  if (name === null) throw invalid('broker', 'must name the broker to compare with: an upload belongs to none');
  const broker = parts.fleet.within(scope).require(name);
  const vhost = targetVhost(from, broker, checkVhost(input.vhost));
  requireWhole(scope, { broker, vhost });
  const target = await targetOf(parts, broker, vhost);
  return { to: null, broker: name, vhost, read: async () => (await exportFrom(parts, target)).bytes };
}

/** A backup against another, or against a broker as it is now. It stores nothing. */
export async function compareBackup(parts: Parts, scope: Scope, input: CompareInput): Promise<Comparison> {
  const id = input.to ?? null;
  for (const field of ['broker', 'vhost'] as const) {
    if (id !== null && (input[field] ?? null) !== null) throw invalid(field, 'applies only to the live broker');
  }
  const from = await requireVisible(parts, scope, input.from, 'from');
  const { read, ...side } = await (id === null
    ? liveSide(parts, scope, from, input)
    : storedSide(parts, scope, from, id));
  const format = parts.formats.find(({ kind }) => kind === from.kind);
  if (!format) throw invalid('from', 'is of a kind of broker that this gateway does not know');
  const objectsIn = (bytes: Buffer) => format.objects(decodeStored(bytes));
  const objects = await parts
    .limit(async () => differenceOf(objectsIn(await parts.sealed.open(from)), objectsIn(await read())))
    .catch((error: unknown) => Promise.reject(redacted(error)));
  return { from, ...side, objects };
}
