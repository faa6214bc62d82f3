import { messageOf } from '../../../model/failure.ts';
import type { Hazard } from '../../../model/hazard.ts';
import type { Tap } from '../../../model/resource.ts';
import type { Observation, Step } from '../../../port/broker.ts';
import type { CaptureOptions, TapFacet } from '../../../port/drain.ts';
import { openPastStaleConsumer } from '../../../port/eviction.ts';
import type { Capability } from '../../../port/health.ts';
import { openDrain } from '../drain/drain.ts';
import { evictGateway, isOccupied } from '../drain/evict.ts';
import type { RabbitNode } from '../node.ts';
import { applyTapStep, type TapParts } from './apply.ts';
import { VhostRefusal } from './dialer.ts';
import { validateTap } from './hazards.ts';
import { observeTaps } from './observe.ts';
import { RecentChanges } from './recent-changes.ts';
import { rightsHazards } from './rights.ts';

/** The taps' half of the resources facet, and their drains. */
export interface RabbitTaps extends TapFacet {
  capabilities(node: string): Promise<Capability[]>;
  validate(tap: Tap): Hazard[];
  rehearse(node: string, tap: Tap, previous: Tap | null): Promise<Hazard[]>;
  observe(node: string, taps: readonly Tap[]): Promise<Observation>;
  /** Every step whose object is of neither the kind POLICY nor EXCHANGE_BINDING. */
  apply(node: string, step: Step): Promise<void>;
}

/** Rights differ by vhost, so they are left to each install's preflight. */
async function capabilitiesOf({ management, dialer }: TapParts): Promise<Capability[]> {
  const attempt = async (name: Capability['name'], work: () => Promise<unknown>): Promise<Capability> => {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof VhostRefusal)) return { name, available: false, reason: messageOf(error) };
    }
    return { name, available: true, reason: null };
  };
  const vhosts = management.get<{ name: string }[]>(['vhosts'], { columns: 'name' });
  return Promise.all([
    attempt('TAPS', async () => {
      if (!(await vhosts)?.length) throw new Error("Tapline's broker user has no permission in any vhost.");
    }),
    attempt('CAPTURE', async () => dialer.using((await vhosts)?.[0]?.name ?? '/', async () => {})),
  ]);
}

export function rabbitTaps(named: (node: string) => RabbitNode, options: CaptureOptions): RabbitTaps {
  const changes = new RecentChanges();

  function on(name: string): TapParts {
    const { management, dialer, settings } = named(name);
    const peers = settings.nodes.flatMap((node) => (node.name === name ? [] : named(node.name).management));
    return { ...options, management, peers, dialer, changes };
  }

  return {
    capabilities: (node) => capabilitiesOf(on(node)),
    validate: (tap) => validateTap(tap.spec),
    rehearse: (node, tap) => rightsHazards(named(node), options.installationId, tap),
    observe: (node, taps) => observeTaps(on(node), taps),
    apply: (node, step) => applyTapStep(on(node), step),
    drain: (request) =>
      openPastStaleConsumer(request, {
        open: () => openDrain({ ...on(request.node), urgent: named(request.node).urgent }, request),
        isOccupied,
        evict: (write) => evictGateway(on(request.node), request.tap(), write),
      }),
  };
}
