import { counted } from '../model/plural.ts';
import { GatewayClient, gatewayCommand, type Page } from './client.ts';
import { GAP_FIELDS, type GapRow, READABLE } from './tail-format.ts';
import { CommandError, print, printJson, quoted, tableLines } from './terminal.ts';

interface Hop {
  tap: { name: string };
  address: string;
  cursor: string;
  capturedAt: string;
  sentAt: string | null;
  subject: string | null;
  messageId: string | null;
  possibleDuplicate: boolean;
}

type Clock = 'capturedAt' | 'sentAt';
type Coverage = Record<'unindexed' | 'unsearched', string>;

const MORE = 'pageInfo { hasNextPage endCursor }';
const HOPS = `query ($id: String!, $after: String) {
  page: messagesById(id: $id, after: $after) {
    nodes { tap { name } address cursor capturedAt sentAt subject messageId possibleDuplicate } unindexed unsearched ${MORE}
  }
}`;
const TAPS = `query ($after: String) { page: taps(after: $after) { nodes { name } ${MORE} } }`;
/** A search from a time also tells whether retention has taken anything since then. The id keeps it from scanning. */
const GAPS = `query ($tap: String!, $filter: MessageFilter, $after: String) {
  tap(name: $tap) {
    page: messages(filter: $filter, after: $after) { nodes: gaps { ${GAP_FIELDS} } ${MORE} }
  }
}`;

/** A hop that is missing may have come this long before the first that was found, or after the last. */
const MARGIN_MS = 60_000;
/** A copy that was stored this long after it was sent has waited in its buffer. */
const LATE_MS = 2000;

/** The gateway's, unless copies waited, as in an outage. Then the producers' tell more, if each hop has its own time. */
function clockFor(hops: readonly Hop[]): Clock {
  const isLate = hops.some(({ capturedAt, sentAt }) => sentAt && Date.parse(capturedAt) - Date.parse(sentAt) > LATE_MS);
  const times = new Set(hops.flatMap(({ sentAt }) => sentAt ?? []));
  return isLate && times.size === hops.length ? 'sentAt' : 'capturedAt';
}

/** With no hop, any gap could hold the message. */
async function gapsAround(
  gateway: GatewayClient,
  id: string,
  hops: readonly Hop[],
): Promise<(GapRow & { tap: string })[]> {
  const times = hops.flatMap(({ capturedAt, sentAt }) => [capturedAt, sentAt ?? capturedAt].map(Date.parse));
  const from = times.length > 0 ? Math.max(times.reduce((a, b) => Math.min(a, b)) - MARGIN_MS, 0) : 0;
  const to = times.length > 0 ? times.reduce((a, b) => Math.max(a, b)) + MARGIN_MS : Number.POSITIVE_INFINITY;
  const filter = { capturedFrom: new Date(from), messageId: id };
  const found: (GapRow & { tap: string })[] = [];
  for (const { name: tap } of await gateway.all<{ name: string }>(TAPS)) {
    const pageIn = (data: { tap: { page: Page<GapRow> } | null }): Page<GapRow> | null => data.tap?.page ?? null;
    for (const gap of await gateway.all(GAPS, { tap, filter }, pageIn)) {
      if (Date.parse(gap.to) >= from && Date.parse(gap.from) <= to) found.push({ tap, ...gap });
    }
  }
  return found;
}

function hopLines(hops: readonly (Hop & { sincePreviousMs: number | null })[], clock: Clock): string[] {
  const rows = hops.map((hop) => [
    hop[clock] as string,
    hop.sincePreviousMs === null ? '' : `+${(hop.sincePreviousMs / 1000).toFixed(3)} s`,
    hop.tap.name,
    hop.address,
    [hop.subject, hop.messageId, hop.possibleDuplicate && 'possibly a duplicate'].filter(Boolean).join('  '),
  ]);
  return tableLines([[clock === 'sentAt' ? 'Sent' : 'Captured', 'After', 'Tap', 'Address', 'Message'], ...rows]);
}

async function runTrace(id: string, { url, json }: { url: string; json?: boolean }): Promise<void> {
  const gateway = new GatewayClient(url);
  let [unindexed, unsearched] = [0, 0];
  const found = await gateway.all<Hop>(HOPS, { id }, ({ page }: { page: Page<Hop> & Coverage }) => {
    [unindexed, unsearched] = [Math.max(unindexed, Number(page.unindexed)), Number(page.unsearched)];
    return page;
  });
  const clock = clockFor(found);
  const timeOf = (hop: Hop): number => Date.parse(hop[clock] as string);
  const hops = found
    .toSorted((a, b) => timeOf(a) - timeOf(b))
    .map((hop, index, all) => ({
      ...hop,
      sincePreviousMs: index === 0 ? null : timeOf(hop) - timeOf(all[index - 1] as Hop),
    }));
  const gaps = await gapsAround(gateway, id, hops);

  if (json) {
    printJson({ id, clock, hops: hops.map((hop) => ({ ...hop, tap: hop.tap.name })), gaps, unindexed, unsearched });
  } else {
    if (hops.length > 0) for (const line of [...hopLines(hops, clock), '']) print(line);
    if (gaps.length === 0) print(`No tap had a gap${hops.length > 0 ? ' meanwhile' : ''}.`);
    for (const gap of gaps)
      print(
        `The tap ${quoted(gap.tap)} had a gap, so a hop may be missing.`,
        ...READABLE.gap(gap).map((line) => `  ${line}`),
      );
    if (unsearched > 0)
      print(`The ids of ${counted(unsearched, 'stored message')} are not known, since the body could not be decoded.`);
  }
  if (unindexed > 0)
    throw new CommandError(
      `A tap's ids have changed, with ${counted(unindexed, 'message')} still to be indexed. Try again.`,
    );
  if (hops.length === 0) throw new CommandError(`No stored message is known to have the id ${quoted(id)}.`);
}

export const trace = gatewayCommand('trace')
  .description("show a message's hops over all taps, with the time between them")
  .argument('<id>', "a message id, a correlation id, a CloudEvent's id, or one of a tap's ids")
  .option('--json', 'print the hops and the gaps as JSON')
  .action(runTrace);
