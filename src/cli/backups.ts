import { Command, Option } from 'commander';
import { counted } from '../model/plural.ts';
import { save } from './backup.ts';
import { LIVE, runDiff } from './backups-diff.ts';
import { GatewayClient, gatewayCommand, Refusal } from './client.ts';
import { brokersNamed, unknownBroker } from './owned.ts';
import { CommandError, EXIT, inFlags, print, printJson, requireConsent, tableLines, textOutput } from './terminal.ts';
import { destinationOf } from './write-file.ts';

interface Options {
  url: string;
  broker?: string;
  vhost?: string;
  source?: string;
  yes?: boolean;
  json?: boolean;
}

interface Row {
  id: string;
  source: string;
  broker: string | null;
  vhost: string | null;
  createdAt: string;
  summary: string;
  sha256: string;
}

interface Status {
  broker: string;
  nextAt: string | null;
  lastGood: Row | null;
  failure: { at: string; message: string } | null;
}

const ROW = 'id source broker vhost createdAt createdBy summary size sha256 keyId';
const LIST = `query ($broker: String, $vhost: String, $source: BackupSource, $after: String) {
  page: backups(broker: $broker, vhost: $vhost, source: $source, first: 200, after: $after) {
    nodes { ${ROW} } pageInfo { hasNextPage endCursor }
  }
}`;
const STATUSES = `{ backupStatuses { broker every nextAt lastGood { ${ROW} } failure { at message } } }`;

async function statusesOf(gateway: GatewayClient, broker: string | undefined): Promise<Status[]> {
  const { backupStatuses } = await gateway.request<{ backupStatuses: Status[] }>(STATUSES);
  return backupStatuses.filter((status) => (broker ?? status.broker) === status.broker);
}

async function requireBroker(gateway: GatewayClient, broker: string): Promise<void> {
  if ((await brokersNamed(gateway, broker)).length === 0) throw await unknownBroker(gateway, broker);
}

async function backupWith(gateway: GatewayClient, id: string): Promise<Row> {
  const { backup } = await gateway.request<{ backup: Row | null }>(`query ($id: ID!) { backup(id: $id) { ${ROW} } }`, {
    id,
  });
  if (backup) return backup;
  throw new CommandError(`No backup has the id ${JSON.stringify(id)}. \`tapline backups list\` lists them.`);
}

async function lastGoodOf(gateway: GatewayClient, broker: string): Promise<Row> {
  const [status] = await statusesOf(gateway, broker);
  if (status?.lastGood) return status.lastGood;
  await requireBroker(gateway, broker);
  throw new CommandError(`There is no good backup of all of broker ${JSON.stringify(broker)} that you may read.`);
}

function rowLines(rows: readonly Row[]): string[] {
  const cells = rows.map((row) => [
    row.id,
    row.createdAt,
    row.source,
    row.broker ?? '-',
    row.vhost ?? '-',
    row.summary,
  ]);
  return tableLines([['ID', 'STORED', 'SOURCE', 'BROKER', 'VHOST', 'HOLDS'], ...cells]);
}

function statusLines({ broker, nextAt, lastGood, failure }: Status): string[] {
  const good = lastGood ? `the last good backup is ${lastGood.id}` : 'there is no good backup';
  return [
    `${broker}: ${good}, and ${nextAt ? `the next is due at ${nextAt}` : 'no schedule'}.`,
    ...(failure ? [`${broker}: the scheduled backup FAILED at ${failure.at}. ${failure.message}`] : []),
  ];
}

async function runList({ url, broker, vhost, source, json }: Options): Promise<void> {
  const gateway = new GatewayClient(url);
  const backups = await gateway.all<Row>(LIST, { broker, vhost, source: source?.toUpperCase() });
  // A broker that has left the configuration may still have backups.
  if (broker !== undefined && backups.length === 0) await requireBroker(gateway, broker);
  const brokers = await statusesOf(gateway, broker);
  if (json) return printJson({ backups, brokers });
  for (const line of backups.length > 0 ? rowLines(backups) : ['No backups.']) print(line);
  print('', ...brokers.flatMap(statusLines));
}

async function runDownload(
  id: string | undefined,
  { url, broker, out, json }: Options & { out: string },
): Promise<void> {
  if ((id === undefined) === (broker === undefined)) {
    throw new CommandError("Give either a backup's id or --broker.", EXIT.wrongCall);
  }
  const gateway = new GatewayClient(url);
  const destination = await destinationOf(out);
  const backup = await (id === undefined ? lastGoodOf(gateway, broker as string) : backupWith(gateway, id));
  const size = await save(gateway, backup, destination);
  if (json) return printJson({ ...backup, file: out });
  print(`Saved backup ${backup.id} of ${backup.createdAt} as ${out}: ${counted(size, 'byte')}.`, backup.summary);
}

async function runRemove(ids: string[], { url, yes, json }: Options): Promise<void> {
  const [gateway, say] = [new GatewayClient(url), textOutput(json)];
  const backups: Row[] = [];
  for (const id of new Set(ids)) backups.push(await backupWith(gateway, id));
  say(...rowLines(backups));
  for (const { broker, lastGood } of await statusesOf(gateway, undefined)) {
    if (lastGood && ids.includes(lastGood.id)) say(`Warning: ${lastGood.id} is the last good backup of ${broker}.`);
  }
  await requireConsent(yes);
  const removed: string[] = [];
  try {
    for (const { id } of backups) {
      await gateway.mutate('removeBackup', { id }, 'backupId');
      removed.push(id);
      say(`Removed backup ${id}.`);
    }
  } finally {
    if (json) printJson({ removed });
  }
}

function inOptions(error: unknown): never {
  if (!(error instanceof Refusal)) throw error;
  const message = inFlags(error.message.replace('`to`', 'The second'));
  throw new CommandError(message, error.code === 'INVALID_INPUT' ? EXIT.wrongCall : EXIT.failed);
}

const list = gatewayCommand('list')
  .description('list the stored backups, newest first, and how each schedule stands')
  .option('-b, --broker <name>', 'only those of this broker')
  .option('--vhost <name>', 'only those of this vhost alone')
  .addOption(
    new Option('--source <source>', 'only those that came this way').choices([
      'scheduled',
      'taken',
      'safety',
      'uploaded',
    ]),
  )
  .action(runList);

const diff = gatewayCommand('diff')
  .description('show what changed from one backup to another, or to the live broker')
  .argument('<a>', "a backup's id")
  .argument('[b]', `another backup's id, or ${LIVE}`, LIVE)
  .option('-b, --broker <name>', "the live broker, if it is not the backup's own")
  .option('--vhost <name>', "the live vhost, if it is not the backup's own")
  .option('--check', 'exit with 1 if there is a difference')
  .action((from, to, options) => runDiff(from, to, options).catch(inOptions));

const download = gatewayCommand('download')
  .description('save a stored backup as a file')
  .argument('[id]', "the backup's id")
  .option('-b, --broker <name>', "in place of an id, this broker's last good backup")
  .requiredOption('-o, --out <file>', 'where to save it; only its owner can read the file')
  .action(runDownload);

const remove = gatewayCommand('remove')
  .description('delete stored backups')
  .argument('<ids...>', "the backups' ids")
  .option('-y, --yes', 'do not ask')
  .action(runRemove);

export const backups = new Command('backups').description('list, compare, download and remove stored backups');
for (const command of [list, diff, download, remove])
  backups.addCommand(command.option('--json', 'print the result as JSON'));
