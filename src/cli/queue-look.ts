import { type Hazard, type HazardCode, harmfulCodes } from '../model/hazard.ts';
import { counted } from '../model/plural.ts';
import { MAX_LINE_BYTES } from '../model/replay.ts';
import type { GatewayClient } from './client.ts';
import { Progress } from './progress.ts';
import { jsonLine, type MessageRow, SENT_FIELDS } from './tail-format.ts';
import { CommandError, hazardLines, printable, printError, requireConsent, type Say, tableLines } from './terminal.ts';
import { cannotWrite, writePrivately } from './write-file.ts';

export interface QueuePlace {
  broker: string;
  vhost: string | undefined;
  node: string | undefined;
  queue: string;
}

export type Coverage = Record<'total' | 'matched' | 'unsearched' | 'unread', number>;

export interface GroupRow
  extends Record<'value' | 'queue' | 'address' | 'reason' | 'error' | 'oldestAt' | 'newestAt', string | null> {
  count: number;
  sample: { key: string | null; messageId: string | null };
}

export interface Grouped extends Coverage {
  groups: GroupRow[];
  ungrouped: number;
}

export interface Exported extends Coverage {
  written: number;
  /** Those that the broker showed only in part. */
  incomplete: number;
}

const COVERAGE = 'total matched unsearched unread';
export const GROUPS = `${COVERAGE} ungrouped groups { count value queue address reason error oldestAt newestAt sample { key messageId } }`;
const MESSAGES = `subscription ($input: QueueMessagesInput!) {
  batch: queueMessages(input: $input) {
    isLast ${COVERAGE} messages { key origin { address queue routingKey reason error at } ${SENT_FIELDS} }
  }
}`;
/** In base64. */
const MAX_REPLAYED_BODY = 0.7 * MAX_LINE_BYTES;
const [GROUPS_SHOWN, CELL_LENGTH] = [50, 100];

export function requireUnblocked(hazards: readonly Hazard[]): void {
  if (hazards.some(({ severity }) => severity === 'BLOCKING'))
    throw new CommandError('That is blocked. Nothing was changed.');
}

/** Says what a look does to the queue, and asks if that is harmful. */
export async function acceptLook(
  gateway: GatewayClient,
  place: QueuePlace,
  yes: boolean | undefined,
  say: Say,
): Promise<Hazard[]> {
  const hazards = await gateway.hazardsOf('summariseQueue', place);
  say(...hazardLines(hazards));
  requireUnblocked(hazards);
  if (harmfulCodes(hazards).length > 0) await requireConsent(yes);
  return hazards;
}

function cell(text: string | null): string {
  const line = printable(text ?? '-');
  return line.length > CELL_LENGTH ? `${line.slice(0, CELL_LENGTH - 1)}…` : line;
}

export function groupLines({ groups, ungrouped }: Grouped, isByValue: boolean): string[] {
  if (groups.length + ungrouped === 0) return [];
  const rows = groups
    .slice(0, GROUPS_SHOWN)
    .map(({ count, value, queue, address, reason, error, oldestAt, newestAt, sample }) => {
      const label = isByValue ? [value] : [queue ?? (address && `exchange ${address}`), reason, error];
      return [String(count), ...label, oldestAt, newestAt, sample.messageId ?? sample.key].map(cell);
    });
  const others = groups.slice(GROUPS_SHOWN).reduce((sum, { count }) => sum + count, ungrouped);
  return [
    ...tableLines([
      ['Count', ...(isByValue ? ['Value'] : ['Origin', 'Reason', 'Error']), 'Oldest', 'Newest', 'Sample'],
      ...rows,
    ]),
    ...(others > 0 ? [`${counted(others, 'more message')} in other groups, or in none.`] : []),
  ];
}

/** What a look could not tell. */
export function doubtLines({ unsearched, unread }: Coverage): string[] {
  return [
    unsearched > 0 &&
      `The filter could not be decided for ${counted(unsearched, 'message')}, as when a body cannot be decoded.`,
    unread > 0 && `${counted(unread, 'message')} could not be read: in delivery, scheduled or gone.`,
  ].filter((line) => line !== false);
}

/** The file appears, whole and on disk, only if the queue was read to its end. */
export async function exportTo(
  gateway: GatewayClient,
  path: string,
  input: QueuePlace & { acceptHazards: HazardCode[] },
  signal: AbortSignal,
): Promise<Exported> {
  const { subscribe } = await import('./subscribe.ts');
  const progress = new Progress();
  let [written, incomplete, oversized] = [0, 0, 0];
  let end: Coverage | undefined;
  async function* lines(): AsyncGenerator<string> {
    type Data = { batch: Coverage & { isLast: boolean; messages: MessageRow[] } };
    for await (const { batch } of subscribe<Data>(gateway, MESSAGES, { input }, signal)) {
      const { messages, isLast, ...coverage } = batch;
      written += messages.length;
      incomplete += messages.filter(({ damage }) => damage !== null).length;
      progress.show(coverage.total - coverage.unread, coverage.total);
      if (isLast) end = coverage;
      oversized += messages.filter(({ body }) => Number(body.sizeBytes) > MAX_REPLAYED_BODY).length;
      yield messages.map((message) => `${printable(jsonLine({ ...{ address: input.queue }, ...message }))}\n`).join('');
    }
    if (!end) throw new CommandError('The queue was not read to its end, so no file was written.');
  }
  try {
    await writePrivately(path, lines());
  } catch (error) {
    throw cannotWrite(path, error);
  } finally {
    progress.clear();
  }
  if (oversized > 0)
    printError(`The file has ${counted(oversized, 'message')} that may be too large for tapline replay.`);
  return { ...(end as Coverage), written, incomplete };
}
