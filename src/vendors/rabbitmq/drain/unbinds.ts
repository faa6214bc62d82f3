import { Failure } from '../../../model/failure.ts';
import { repeat } from '../../../model/part.ts';
import { within } from '../../../model/waiting.ts';
import type { Step } from '../../../port/broker.ts';
import type { DrainRequest } from '../../../port/drain.ts';
import { describeStep } from '../../../port/steps.ts';
import type { Exchange } from '../exchange.ts';
import { applyTapStep, type TapParts } from '../taps/apply.ts';
import { foundBindings } from '../taps/objects.ts';
import { tapPrefix } from '../taps/queues.ts';
import { coverage, routesFor } from '../taps/routes.ts';
import { readBindings } from '../taps/source.ts';
import { rabbitSource } from '../taps/spec.ts';

const LOOK_EVERY_MS = 400;
/** About as long as the broker takes to give up a gateway that is frozen. */
const BLIND_MS = 5000;
const UNBIND_MS = 1000;

export interface UnbindWatch {
  /** The tapped exchange, while it has an alternate exchange. */
  exchange(): Exchange | null;
  /** Production's bindings cannot be read, or an unbind cannot be followed in time. */
  onBehind(failure: Failure): void;
  signal: AbortSignal;
}

/** The removals of the tap's bindings that take what production's do not, unless that was asked for. */
async function staleBindings(
  { management, installationId }: TapParts,
  request: DrainRequest,
  exchange: Exchange,
): Promise<Step[]> {
  const view = await readBindings(management, rabbitSource(request.tap().spec), exchange);
  const tap = request.tap();
  const isAllowed = coverage(exchange.type, [
    ...view.production.map(({ route }) => route),
    ...routesFor(tap, view).wanted,
  ]);
  const prefix = tapPrefix(installationId, tap.id);
  const stale = view.taps.filter(({ destination, route }) => destination.startsWith(prefix) && !isAllowed(route));
  return foundBindings(tap, stale).map((object) => ({ action: 'remove', object }));
}

/**
 * What only a tap takes never reaches the alternate exchange, and the broker announces no unbind. So this asks often,
 * and waits neither for a reconcile pass nor for a commit. It ends with the signal, and never rejects.
 */
export async function followUnbinds(parts: TapParts, request: DrainRequest, watch: UnbindWatch): Promise<void> {
  const unbind = async (steps: readonly Step[]): Promise<boolean> => {
    await Promise.all(steps.map((step) => request.write(describeStep(step), () => applyTapStep(parts, step))));
    return true;
  };
  const behind = (what: string): void =>
    watch.onBehind(
      new Failure('BROKER_UNREACHABLE', `${what}, so the tap gave up its queue to protect the alternate exchange.`),
    );
  let seenAt = Date.now();
  await repeat({ name: 'following unbinds', intervalMs: LOOK_EVERY_MS, signal: watch.signal }, async () => {
    const exchange = watch.exchange();
    const look = exchange ? staleBindings(parts, request, exchange).catch(() => null) : Promise.resolve([]);
    const steps = await within(BLIND_MS, look);
    if (watch.signal.aborted) return;
    if (steps) seenAt = Date.now();
    else if (Date.now() - seenAt >= BLIND_MS) behind("Production's bindings cannot be read");
    if (steps?.length && !(await within(UNBIND_MS, unbind(steps)).catch(() => false)))
      behind('An unbind could not be followed in time');
  });
}
