import { Scope } from '../../access/grant.ts';
import { type Job, type JobKind, Stop } from '../../jobs/job.ts';
import { continued, Failure } from '../../model/failure.ts';
import type { LoggedMessage } from '../../model/log.ts';
import { counted } from '../../model/plural.ts';
import { pause } from '../../model/waiting.ts';
import type { Fleet } from '../../port/fleet.ts';
import { InDoubt, type Sender } from '../../port/sending.ts';
import type { Ending } from '../../store/jobs.ts';
import { encodeCursor } from '../../store/log/cursor.ts';
import type { Replay, ReplayRecords } from '../../store/replays.ts';
import { BROKER_WAIT_MS, BURSTS_PER_SECOND, RETRY_MS } from '../pace.ts';
import { factsOf } from '../sending/destination.ts';
import { type Route, routeTo } from '../sending/route.ts';
import { asReplay, type PreparedReplay, verdictOn } from './count.ts';
import { type Logs, pagesOf, rangeOf } from './range.ts';

// Before each batch, the row says how many messages after the cursor may arrive. A gateway that resumes the replay
// sends those again, since it cannot know which did, and counts them as possible duplicates.

export interface RunParts {
  fleet: Fleet;
  logs: Logs;
  records: ReplayRecords;
}

const MAX_BATCH = 500;

const LOST: Ending<Replay> = {
  state: 'INTERRUPTED',
  detail:
    "Its gateway was lost. One burst after `cursor`, of a tenth of a second's messages or a single one, may have been sent.",
};

const current = ({ row, progress }: Job<Replay>): Replay => ({ ...row, ...progress });

export function replayKind(parts: RunParts): JobKind<Replay, PreparedReplay> {
  return {
    name: 'replay',
    records: parts.records.jobs,

    async run(job, given) {
      const prepared = given ?? (await prepareRest(parts, job));
      if (!prepared) return LOST;
      const { id, node, destination, total, sent, through } = job.row;
      const step = `replay ${id}: send up to ${counted(total - sent, 'message')} to ${factsOf(destination).description}`;
      // For the audit trail, a write that was stopped has not failed.
      let stop: Stop | undefined;
      await job.write(node, step, async () => {
        const sender = await prepared.route.open();
        try {
          await sendAll(parts.logs, job, prepared, sender);
        } catch (error) {
          if (!(error instanceof Stop)) throw error;
          stop = error;
        } finally {
          await sender.close();
        }
      });
      if (stop) throw stop;
      const missing = total - current(job).sent;
      if (missing === 0) return { state: 'SUCCEEDED', detail: null, cursor: through };
      const detail = `The tap's retention took ${counted(missing, 'message')} before they were sent.`;
      return { state: 'FAILED', detail, cursor: through };
    },

    stopped(job, { state, message }) {
      if (state === 'INTERRUPTED') return null;
      const { inDoubt } = current(job);
      const doubt = `Up to ${counted(inDoubt, 'message')} right after \`cursor\` may have arrived, in a burst that was broken off.`;
      const detail = [state === 'FAILED' && message, inDoubt > 0 && doubt].filter(Boolean).join(' ');
      return { state, detail: detail || null };
    },
  };
}

/** What is left of the replay. Null if its row does not say. */
async function prepareRest({ fleet, logs, records }: RunParts, job: Job<Replay>): Promise<PreparedReplay | null> {
  const { id, selection, cursor, through } = job.row;
  const found = selection && (await records.find(id));
  if (!found) return null;
  const range = await rangeOf(logs, found.tap, { after: cursor, through }, selection.filter);
  return { range, route: await savedRoute(fleet, job), includesReplays: selection.includesReplays };
}

async function savedRoute(fleet: Fleet, { row, signal, logger }: Job<Replay>): Promise<Route> {
  for (const endAt = performance.now() + BROKER_WAIT_MS; ; await pause(RETRY_MS, signal)) {
    signal.throwIfAborted();
    try {
      return await routeTo(fleet, Scope.EVERYTHING, row, row.destination);
    } catch (error) {
      if (!(error instanceof Failure) || error.code !== 'BROKER_UNREACHABLE' || performance.now() > endAt) throw error;
      logger.info({ cause: error.message }, 'waiting for the broker');
    }
  }
}

async function sendAll(logs: Logs, job: Job<Replay>, prepared: PreparedReplay, sender: Sender): Promise<void> {
  const { perSecond, sent, inDoubt } = job.row;
  const size = Math.min(Math.ceil(perSecond / BURSTS_PER_SECOND), MAX_BATCH);
  // The last gateway may have sent a batch just now.
  if (sent + inDoubt > 0) await job.pace(size, perSecond);
  for await (const page of pagesOf(logs, prepared.range)) {
    const messages = page.messages.filter((message) => verdictOn(message, prepared) === 'SEND');
    // So that a long search can be stopped too.
    if (messages.length === 0) await job.fence();
    for (let start = 0; start < messages.length; start += size) {
      const batch = messages.slice(start, start + size);
      await job.pace(batch.length, perSecond);
      await sendBatch(job, prepared, sender, batch);
    }
  }
}

async function sendBatch(
  job: Job<Replay>,
  prepared: PreparedReplay,
  sender: Sender,
  batch: LoggedMessage[],
): Promise<void> {
  const { id, total, sent, cursor, inDoubt, possibleDuplicates: earlier } = current(job);
  if (sent + batch.length > total) throw new Failure('REFUSED', 'Its range has more to send than it was started for.');
  const cursors = batch.map(({ position }) => encodeCursor(prepared.range.tap, position));
  const messages = batch.map((message, index) => asReplay(message, prepared.route, id, cursors[index] as string));
  const possibleDuplicates = earlier + Math.min(inDoubt, batch.length);
  await job.fence({ inDoubt: Math.max(inDoubt, batch.length), possibleDuplicates });
  const outcomes = await sender.send(messages);

  const failure = outcomes.find((outcome) => outcome !== null);
  const inOrder = failure ? outcomes.indexOf(failure) : batch.length;
  const progress = Object.assign(job.progress, { possibleDuplicates, inDoubt: Math.max(inDoubt - inOrder, 0) });
  progress.sent = sent + inOrder;
  progress.cursor = cursors[inOrder - 1] ?? cursor;
  if (!failure) return;
  const reached = outcomes.findLastIndex((outcome) => outcome === null || outcome instanceof InDoubt) + 1;
  progress.inDoubt = Math.max(inDoubt, reached) - inOrder;
  // A gateway that stops closes the connection, which says nothing against the broker.
  job.signal.throwIfAborted();
  const accepted = outcomes.filter((outcome) => outcome === null).length;
  const doubted = outcomes.filter((outcome) => outcome instanceof InDoubt).length;
  progress.sent = sent + accepted;
  const after = `Of the ${batch.length - inOrder} after \`cursor\` and through ${cursors.at(-1)}, the broker accepted ${accepted - inOrder}, and ${doubted} may have arrived. The first to fail has the cursor ${cursors[inOrder]}.`;
  const refusal = continued(failure, after);
  // The first reason counts, so a stop that comes now cannot have it resumed.
  job.stop(new Stop('FAILED', refusal.message));
  throw refusal;
}
