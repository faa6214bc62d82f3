import { messageOf } from '../model/failure.ts';
import type { Hazard, HazardCode } from '../model/hazard.ts';
import { counted } from '../model/plural.ts';
import { sha256Of } from './backup-file.ts';
import { GatewayClient, gatewayCommand } from './client.ts';
import { CommandError, inFlags, print, printJson } from './terminal.ts';
import { destinationOf, writePrivately } from './write-file.ts';

interface BackupOptions {
  url: string;
  broker: string;
  vhost?: string;
  out: string;
  allowSmall?: boolean;
  json?: boolean;
}

interface BackupRow {
  id: string;
  summary: string;
  sha256: string;
  omitted: string[];
  containsCredentials: boolean;
}

type Created = { hazards: Hazard[] } & ({ backup: BackupRow } | { code: string; message: string });

const CREATE = `mutation Backup($input: CreateBackupInput!) {
  result: createBackup(input: $input) {
    ... on Failure { code message hazards { message } }
    ... on CreateBackupSuccess { backup { id summary sha256 omitted containsCredentials } hazards { message } }
  }
}`;

const SMALL: HazardCode[] = ['EMPTY_BACKUP', 'SHRUNKEN_BACKUP'];

export async function save(
  gateway: GatewayClient,
  { id, sha256 }: Pick<BackupRow, 'id' | 'sha256'>,
  destination: string,
): Promise<number> {
  try {
    const bytes = await gateway.download(id);
    if (sha256Of(bytes) !== sha256) throw new Error("What was downloaded does not have the backup's SHA-256.");
    await writePrivately(destination, bytes);
    return bytes.length;
  } catch (error) {
    throw new CommandError(`The gateway has backup ${id}, but ${destination} was not written. ${messageOf(error)}`);
  }
}

async function runBackup({ url, broker, vhost, out, allowSmall, json }: BackupOptions): Promise<void> {
  const gateway = new GatewayClient(url);
  const destination = await destinationOf(out);
  const input = { broker, vhost, acceptHazards: allowSmall ? SMALL : [] };
  const { result } = await gateway.request<{ result: Created }>(CREATE, { input });
  const warnings = result.hazards.map(({ message }) => message);
  if (!('backup' in result)) {
    const isSmall = result.code === 'CONFIRMATION_REQUIRED';
    throw new CommandError(
      isSmall ? `${warnings.join(' ')} Add --allow-small to take it anyway.` : inFlags(result.message),
    );
  }

  const { backup } = result;
  const size = await save(gateway, backup, destination);
  if (json) return printJson({ ...backup, file: out, sizeBytes: size, warnings });
  print(
    `Saved backup ${backup.id} as ${out}: ${counted(size, 'byte')}, SHA-256 ${backup.sha256}.`,
    backup.summary,
    ...warnings.map((warning) => `Warning: ${warning}`),
    ...backup.omitted.map((sentence) => `Omitted: ${sentence}`),
    ...(backup.containsCredentials ? ['The file holds credentials. Keep it as you would a password.'] : []),
  );
}

export const backup = gatewayCommand('backup')
  .description("take a backup of a broker's definitions, and save it")
  .requiredOption('-b, --broker <name>', 'the broker')
  .option('--vhost <name>', 'only this RabbitMQ vhost')
  .requiredOption('-o, --out <file>', 'where to save it; only its owner can read the file')
  .option('--allow-small', 'take an export that is empty, or far smaller than the last')
  .option('--json', 'print what was saved as JSON')
  .action(runBackup);
