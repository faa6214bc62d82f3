import { messageOf } from '../../../model/failure.ts';
import type { CaptureOptions, TapFacet } from '../../../port/drain.ts';
import { openPastStaleConsumer } from '../../../port/eviction.ts';
import type { Capability } from '../../../port/health.ts';
import { openDrain } from '../drain/drain.ts';
import { evictGateway, isOccupied } from '../drain/evict.ts';
import type { RabbitNode } from '../node.ts';
import type { TapParts } from './apply.ts';
import { VhostRefusal } from './dialer.ts';
import { RecentChanges } from './recent-changes.ts';

/** Rights differ by vhost, so they are left to each install's preflight. */
export async function capabilitiesOf({ management, dialer }: TapParts): Promise<Capability[]> {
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

/** What the taps need of each node, by its name. */
export function tapParts(named: (node: string) => RabbitNode, options: CaptureOptions): (node: string) => TapParts {
  const changes = new RecentChanges();
  return (name) => {
    const { management, dialer, settings } = named(name);
    const nodes = new Map(settings.nodes.map((node) => [node.name, named(node.name).management]));
    return { ...options, management, nodes, dialer, changes };
  };
}

export function rabbitTaps(named: (node: string) => RabbitNode, on: (node: string) => TapParts): TapFacet {
  return {
    drain: (request) =>
      openPastStaleConsumer(request, {
        open: () => openDrain({ ...on(request.node), urgent: named(request.node).urgent }, request),
        isOccupied,
        evict: (write) => evictGateway(on(request.node), request.tap(), write),
      }),
  };
}
