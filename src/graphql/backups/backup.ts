import type { GraphQLResolveInfo } from 'graphql';
import type { Maybe } from '../../model/input.ts';
import type { Contents } from '../../port/definitions.ts';
import type { Backup, Download } from '../../store/backups.ts';
import { BrokerKind } from '../brokers/broker.ts';
import { builder, describedEnum, entityId } from '../builder.ts';
import type { Context } from '../context.ts';
import { findable, Node, withSequence } from '../node.ts';
import { oncePerRequest } from '../once.ts';
import { MAX_OBJECTS, newestFirst, pageArguments, pageOfList } from '../paging/lists.ts';
import { connectionOf, type Page, type PageArguments } from '../paging/paging.ts';

export const BackupSource = describedEnum('BackupSource', 'How a backup came to be stored.', {
  TAKEN: 'By `createBackup`.',
  SCHEDULED: "By the broker's schedule.",
  SAFETY: 'By a restore, before its first write.',
  UPLOADED: 'By `POST /backups`.',
});
const DownloadFormat = describedEnum('BackupDownloadFormat', 'The form in which a backup left.', {
  ORIGINAL: 'The bytes as they were stored.',
  XML: 'As broker.xml.',
});

const DownloadType = builder.objectRef<Download>('BackupDownload').implement({
  interfaces: [Node],
  description: 'The record of one download. It is stored before any byte is sent, and outlives the backup.',
  fields: (t) => ({
    id: t.id({ description: 'Opaque.', resolve: ({ sequence }) => entityId('BackupDownload', String(sequence)) }),
    backupId: t.exposeID('backupId', { description: "The backup's id." }),
    sha256: t.exposeString('sha256', { description: "The backup's SHA-256." }),
    broker: t.exposeString('broker', { nullable: true, description: "The backup's broker; null for an upload." }),
    format: t.expose('format', { type: DownloadFormat, description: 'In which form.' }),
    principal: t.exposeString('principal', { description: 'Who asked for it.' }),
    address: t.exposeString('address', {
      nullable: true,
      description: "The peer's IP address, which may be a proxy's.",
    }),
    at: t.expose('at', { type: 'DateTime', description: 'When.' }),
  }),
});

export const DownloadConnection = connectionOf(DownloadType);

export function downloadsOf(id: Maybe<string>, args: PageArguments, { backups }: Context): Promise<Page<Download>> {
  const { records } = backups;
  return newestFirst(
    args,
    (range) => records.downloads(id, range),
    () => records.countDownloads(id),
  );
}

const BackupObject = builder.objectRef<{ name: string }>('BackupObject').implement({
  description: 'One object in a backup.',
  fields: (t) => ({ name: t.exposeString('name', { description: 'Its name, as plans and reports give it.' }) }),
});
const BackupObjectConnection = connectionOf(BackupObject);

interface Section {
  backup: Backup;
  name: string;
  count: number;
}

/** By the backup's id, so that aliases of a backup share what is read of its file. */
const readingOf = oncePerRequest(
  (_id: string): { sections?: Promise<Contents['sections']>; notes?: Promise<string[] | null> } => ({}),
);

async function namesOf({ backup, name }: Section, context: Context, info: GraphQLResolveInfo): Promise<string[]> {
  const reading = readingOf(backup.id, context, info);
  reading.sections ??= context.backups.sections(backup);
  return (await reading.sections).find((section) => section.name === name)?.names ?? [];
}

const SectionType = builder.objectRef<Section>('BackupSection').implement({
  description: 'The objects of one kind in a backup.',
  fields: (t) => ({
    name: t.exposeString('name', { description: 'Such as `queues`.' }),
    count: t.exposeInt('count', { description: 'How many objects it has.' }),
    names: t.stringList({
      description: 'The name of each. `objects` gives them in pages.',
      resolve: (section, _args, context, info) => namesOf(section, context, info),
    }),
    objects: t.field({
      type: BackupObjectConnection,
      description: "Its objects, in the document's order.",
      args: pageArguments(t, MAX_OBJECTS),
      resolve: async (section, args, context, info) =>
        pageOfList(
          args,
          `${section.backup.id}:${section.name}`,
          (await namesOf(section, context, info)).map((name) => ({ name })),
        ),
    }),
  }),
});

export const BackupType = builder.objectRef<Backup>('Backup').implement({
  interfaces: [Node],
  description: 'What a broker or a vhost was configured to be. Its bytes are served only by `GET /backups/<id>`.',
  fields: (t) => ({
    id: t.exposeID('id', { description: 'Opaque.' }),
    source: t.expose('source', { type: BackupSource, description: 'How it came to be stored.' }),
    kind: t.expose('kind', { type: BrokerKind, description: 'The kind of broker that it can be restored onto.' }),
    broker: t.exposeString('broker', { nullable: true, description: 'Where it was taken; null for an upload.' }),
    isVhost: t.boolean({ description: 'Whether it is of one vhost.', resolve: ({ contents }) => contents.isVhost }),
    vhost: t.string({
      nullable: true,
      description: 'Its one vhost. Null for a whole broker, and for an uploaded file that does not name it.',
      resolve: ({ vhost, contents }) => vhost ?? contents.vhost,
    }),
    brokerVersion: t.string({
      nullable: true,
      description: 'The version that wrote it, if it says.',
      resolve: ({ contents }) => contents.brokerVersion,
    }),
    summary: t.string({ description: 'Such as `vhosts=2 queues=14`.', resolve: ({ contents }) => contents.summary }),
    sections: t.field({
      type: [SectionType],
      description: 'Every section, empty ones too.',
      resolve: (backup) => backup.contents.sections.map((section) => ({ ...section, backup })),
    }),
    omitted: t.stringList({
      description: 'What it lacks, a sentence each.',
      resolve: ({ contents }) => contents.omitted,
    }),
    containsCredentials: t.boolean({
      description: 'Whether it holds passwords or their hashes.',
      resolve: ({ contents }) => contents.containsCredentials,
    }),
    sha256: t.exposeString('sha256', { description: 'Of its bytes, in hexadecimal.' }),
    size: t.exposeInt('size', { description: 'In bytes.' }),
    keyId: t.exposeString('keyId', { description: 'The id of the key that it is sealed under.' }),
    createdAt: t.expose('createdAt', { type: 'DateTime', description: 'When it was stored.' }),
    createdBy: t.exposeString('createdBy', { description: 'By which principal.' }),
    brokerXmlNotes: t.stringList({
      nullable: true,
      description:
        'What `GET /backups/<id>?format=xml` leaves out, and what else to know. Null if it has no such form.',
      resolve: (backup, _args, context, info) =>
        (readingOf(backup.id, context, info).notes ??= context.backups.configFileNotes(backup)),
    }),
    downloads: t.field({
      type: DownloadConnection,
      description: 'Who has downloaded it, newest first.',
      args: pageArguments(t),
      resolve: ({ id }, args, context) => downloadsOf(id, args, context),
    }),
  }),
});

findable(BackupType.name, {
  rule: 'backup',
  isPlain: true,
  find: ([id = ''], { backups }) => backups.records.find(id),
});
findable(DownloadType.name, {
  rule: 'backupDownloads',
  find: ([key], { backups }) => withSequence(key, (range) => backups.records.downloads(null, range)),
});
