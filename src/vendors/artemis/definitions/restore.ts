import { Failure, messageOf } from '../../../model/failure.ts';
import type { ReportedObject, RestoreRun } from '../../../port/definitions.ts';
import type { ArtemisNode } from '../node.ts';
import { targetsOf } from '../places.ts';
import { type Change, type Comparison, keyOf, type Section } from './change.ts';
import { compare, diff } from './diff.ts';

/**
 * An address has its limits and grants before it exists, and a divert its target. Extra diverts go before others
 * come, so that the two never form a loop, and queues go only once no divert feeds them.
 */
const PHASES: [section: Section, verb: 'restore' | 'delete'][] = [
  ['addressSettings', 'restore'],
  ['securitySettings', 'restore'],
  ['effectiveSettings', 'restore'],
  ['effectiveGrants', 'restore'],
  ['addresses', 'restore'],
  ['queues', 'restore'],
  ['diverts', 'delete'],
  ['diverts', 'restore'],
  ['queues', 'delete'],
  ['addresses', 'delete'],
];

/** Why each write that failed did, by its change's key. */
type Errors = Map<string, string>;

/** A divert without its target would lose messages or fail producers. */
function targetFailed({ backup }: Comparison, name: string, errors: Errors): boolean {
  const targets = backup.diverts.filter((divert) => divert.name === name).flatMap(targetsOf);
  return [
    ...targets.map((target) => keyOf({ section: 'addresses', name: target })),
    ...backup.queues
      .filter(({ address }) => targets.includes(address))
      .map((queue) => keyOf({ section: 'queues', name: queue.name })),
  ].some((key) => errors.has(key));
}

function whyHeldBack(at: Comparison, { section, name, action }: Change, errors: Errors): string | null {
  if (errors.size === 0) return null;
  if (action === 'DELETE') return 'It was left, because an earlier write failed.';
  if (section !== 'diverts') return null;
  if (targetFailed(at, name, errors)) return 'It was not written, because its target could not be restored.';
  const saved = new Set(at.backup.diverts.map((divert) => divert.name));
  const isExtraLeft = [...at.state.diverts.keys()].some(
    (other) => !saved.has(other) && errors.has(keyOf({ section, name: other })),
  );
  return isExtraLeft ? 'It was not written, because it could form a loop with a divert that was to be deleted.' : null;
}

/** The broker's words about a transformer can quote its properties. */
function redactedMessage(error: unknown, { backup }: Comparison, { section, name }: Change): string {
  const divert = section === 'diverts' ? backup.diverts.find((each) => each.name === name) : undefined;
  const secrets = Object.values(divert?.transformer?.properties ?? {}).filter(Boolean);
  return secrets.reduce((words, secret) => words.replaceAll(secret, '(hidden)'), messageOf(error));
}

async function write(node: ArtemisNode, at: Comparison, change: Change): Promise<void> {
  try {
    await change.write?.(node);
  } catch (error) {
    throw new Failure(error instanceof Failure ? error.code : 'INTERNAL', redactedMessage(error, at, change));
  }
}

/** Returns the changes that it tried. A write that the broker refuses stops only what depends on it. */
async function writeAll(node: ArtemisNode, at: Comparison, planned: Change[], run: RestoreRun, errors: Errors) {
  const tried = new Set<string>();
  let changes = planned;
  for (const [section, verb] of PHASES) {
    // The matches may have given an address all that it needs.
    if (section === 'effectiveSettings' && tried.size > 0) changes = diff(await compare(node, at));
    const due = (section.startsWith('effective') ? changes : planned).filter(
      (change) => change.write && change.section === section && (change.action === 'DELETE') === (verb === 'delete'),
    );
    for (const [done, change] of due.entries()) {
      run.signal.throwIfAborted();
      run.progress(`${verb} ${section}`, done, due.length);
      tried.add(keyOf(change));
      try {
        const why = whyHeldBack(at, change, errors);
        if (why) throw new Failure('REFUSED', why);
        await run.write(node.name, `${verb} ${section} ${JSON.stringify(change.name)}`, () => write(node, at, change));
      } catch (error) {
        errors.set(keyOf(change), messageOf(error));
        if (!(error instanceof Failure) || error.code !== 'REFUSED') return tried;
      }
    }
  }
  return tried;
}

type Outcome = Pick<ReportedObject, 'outcome' | 'detail'>;

/** `after` is what a new diff says of the object; an extra that is gone has none. */
function outcomeOf(before: Change, after: Change | undefined, wasTried: boolean, error: string | undefined): Outcome {
  if (!after) return { outcome: 'DELETED', detail: null };
  const { action, detail } = after;
  if (action === 'UNCHANGED') return { outcome: before.write || wasTried ? 'RESTORED' : 'UNCHANGED', detail };
  if (action === 'SKIP') return { outcome: wasTried && !error ? 'RESTORED' : 'SKIPPED', detail };
  if (action === 'CONFLICT' && !error) return { outcome: 'CONFLICT', detail };
  const cause = wasTried ? 'The broker took the write, and does not show it.' : 'It was not written.';
  return { outcome: 'FAILED', detail: [error ?? cause, detail].filter(Boolean).join(' ') };
}

export async function restoreNode(
  node: ArtemisNode,
  at: Comparison,
  planned: Change[],
  run: RestoreRun,
): Promise<ReportedObject[]> {
  const errors: Errors = new Map();
  const tried = await writeAll(node, at, planned, run, errors);
  run.progress('read back', 0, 1);
  const after = new Map(diff(await compare(node, at)).map((change) => [keyOf(change), change]));
  run.progress('read back', 1, 1);
  return planned
    .filter(({ action }) => action !== 'EXTRA')
    .map((change) => {
      const key = keyOf(change);
      const outcome = outcomeOf(change, after.get(key), tried.has(key), errors.get(key));
      return { section: change.section, name: change.name, ...outcome };
    });
}
