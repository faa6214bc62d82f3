import { Failure } from '../../../model/failure.ts';
import { pause } from '../../../model/waiting.ts';
import type { ReportedObject, RestoreRequest, RestoreRun } from '../../../port/definitions.ts';
import type { RabbitNode } from '../node.ts';
import type { Document } from './document.ts';
import { readBroker } from './export.ts';
import { isWrite, type Step } from './merge.ts';
import { prune } from './prune.ts';
import { Live } from './target.ts';
import { upload } from './upload.ts';

const POLL_MS = 500;
/** How many reads in a row must show no progress: after the broker's answer, and when none came. */
const QUIET_READS = { answered: 3, unanswered: 20 };

function outcomeOf(
  { entry, action, detail, isLost }: Step,
  live: Live,
  cause: string | null,
): Pick<ReportedObject, 'outcome' | 'detail'> {
  if (action === 'SKIP') return { outcome: isLost ? 'FAILED' : 'SKIPPED', detail };
  const changes = live.differencesFrom(entry);
  const failed = (state: string) => ({ outcome: 'FAILED', detail: cause ? `${state} ${cause}` : state }) as const;
  if (action === 'DELETE') return changes ? failed('It is still there.') : { outcome: 'DELETED', detail: null };
  if (changes === null) return failed('The broker does not have it.');
  if (changes.length === 0)
    return { outcome: action === 'CREATE' || action === 'OVERWRITE' ? 'RESTORED' : 'UNCHANGED', detail: null };
  return action === 'CONFLICT' ? { outcome: 'CONFLICT', detail } : failed(`It differs: ${changes.join('; ')}.`);
}

export async function applyRestore(
  node: RabbitNode,
  file: Document,
  steps: readonly Step[],
  request: RestoreRequest,
  run: RestoreRun,
): Promise<ReportedObject[]> {
  const writes = steps.filter(isWrite);
  const deletions = steps.filter(({ action }) => action === 'DELETE').map(({ entry }) => entry);
  const read = async (): Promise<Live> => new Live(await readBroker(node, request.vhost));
  const countImported = (live: Live): number =>
    writes.filter(({ entry }) => live.differencesFrom(entry)?.length === 0).length;

  /** A refusal comes back while the import is still running. */
  async function settle(quietReads: number): Promise<{ live: Live; isWhole: boolean }> {
    for (let most = -1, quiet = 0; ; ) {
      run.signal.throwIfAborted();
      const live = await read();
      const imported = countImported(live);
      run.progress('verifying', imported, writes.length);
      quiet = imported > most ? 0 : quiet + 1;
      most = Math.max(most, imported);
      if (imported === writes.length || quiet >= quietReads) return { live, isWhole: imported === writes.length };
      await pause(POLL_MS, run.signal);
    }
  }

  let refusal: Failure | null = null;
  try {
    await upload(node, file, steps, request, run);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    refusal = error;
  }
  const settled = await settle(QUIET_READS[refusal?.code === 'BROKER_UNREACHABLE' ? 'unanswered' : 'answered']);
  const prunes = settled.isWhole && deletions.length > 0;
  const notPruned = prunes ? await prune(node, deletions, request, run) : null;
  let live = prunes ? await read() : settled.live;
  // An auto-delete exchange goes with its last binding, and takes the bindings to it along.
  const autoDeleted = steps
    .filter(
      (step) => prunes && (isWrite(step) || step.action === 'UNCHANGED') && live.differencesFrom(step.entry) === null,
    )
    .map((step): Step => ({ ...step, action: 'CREATE' }));
  if (autoDeleted.length > 0) {
    await upload(node, file, autoDeleted, request, run);
    live = await read();
  }

  function causeOf(step: Step): string | null {
    if (step.action !== 'DELETE') return isWrite(step) ? (refusal?.message ?? null) : null;
    return notPruned
      ? (notPruned.get(step.entry.key) ?? null)
      : 'Nothing was pruned, because the import is incomplete.';
  }

  const reported = steps
    .filter(({ action }) => action !== 'EXTRA')
    .map((step) => ({ section: step.entry.section, name: step.entry.label, ...outcomeOf(step, live, causeOf(step)) }));
  const ignored = file.unknownLists.map(
    (name): ReportedObject => ({
      section: 'unknown',
      name,
      outcome: 'FAILED',
      detail: 'RabbitMQ has no such section, so nothing of it was restored.',
    }),
  );
  return [...reported, ...ignored];
}
