import { exec, isDenied } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';

/** Every write that a tap needs, with arguments that make the broker throw before it changes anything. */
const PROBES: Record<string, (string | boolean | null)[]> = {
  addAddressSettings: [null, null],
  addSecuritySettings: Array(13).fill(null),
  createAddress: [null, null],
  createQueue: [null],
  updateQueue: [null],
  createDivert: [null],
  updateDivert: [null],
  destroyDivert: [null],
  destroyQueue: [null, false],
  deleteAddress: [null, false],
  removeSecuritySettings: [null],
  removeAddressSettings: [null],
};

/**
 * Why this user cannot install and remove taps, or null. No guard of Artemis can be asked in a portable way, but each
 * refuses a call before it looks at the arguments.
 */
export async function missingRights(node: ArtemisNode): Promise<string | null> {
  const { answers } = await node.query(({ broker }) =>
    Object.fromEntries(Object.entries(PROBES).map(([name, args]) => [name, exec(broker, name, ...args)])),
  );
  const denied = Object.keys(PROBES).filter((name) => answers[name] && isDenied(answers[name].reply));
  if (denied.length === 0) return null;
  const exposure = denied.includes('addSecuritySettings')
    ? " Without it, the tap's queue could not be restricted."
    : '';
  return `On node ${node.name}, Tapline's broker user may not call ${denied.join(', ')}.${exposure} Grant the right in the broker's management.xml or Jolokia policy.`;
}
