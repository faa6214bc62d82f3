import type { Tap } from '../../model/resource.ts';
import type { Dialect } from './dialect.ts';
import { exec, isDenied, isMissingOperation, type JolokiaReply } from './jolokia/protocol.ts';
import type { ArtemisNode } from './node.ts';
import type { Routing } from './routing/model.ts';
import type { Topology } from './topology/model.ts';

/** Arguments, by operation. */
export type Probes = Record<string, (string | boolean | number | null)[]>;

/** Every write of taps and routing on such a node, with arguments that make the broker throw before it changes anything. */
export function probesFor({ takesSettingsJson, takesViewAndEdit, takesDivertJson }: Dialect): Probes {
  return {
    // The positional form has no such arguments. It was not denied when the JSON form was tried.
    ...(takesSettingsJson && { addAddressSettings: [null, null] }),
    addSecuritySettings: Array(takesViewAndEdit ? 13 : 11).fill(null),
    createAddress: [null, null],
    createQueue: [null],
    updateQueue: [null],
    ...(takesDivertJson
      ? { createDivert: [null], updateDivert: [null] }
      : { createDivert: [null, null, null, null, false, null, null, null, null] }),
    destroyDivert: [null],
    destroyQueue: [null, false],
    deleteAddress: [null, false],
    removeSecuritySettings: [null],
    removeAddressSettings: [null],
  };
}

/** Those that only addresses and bridges need. A broker may answer `destroyBridge` with success, having none to destroy. */
const TOPOLOGY_PROBES: Probes = { updateAddress: [null, null], createBridge: [null], destroyBridge: [null] };

/** A tap needs all of `probesFor`. */
const NEEDED: Partial<Record<(Tap | Routing | Topology)['kind'], string[]>> = {
  DIVERT: ['createDivert', 'updateDivert', 'destroyDivert'],
  ADDRESS_SETTING: ['addAddressSettings', 'removeAddressSettings'],
  SECURITY_SETTING: ['addSecuritySettings', 'removeSecuritySettings'],
  ADDRESS: ['createAddress', 'updateAddress', 'deleteAddress'],
  ARTEMIS_QUEUE: ['createQueue', 'updateQueue', 'destroyQueue'],
  BRIDGE: ['createBridge', 'destroyBridge'],
};

export const UPGRADE = 'Upgrade the broker to 2.33.0 or later.';

export interface Unusable {
  denied: string[];
  /** This version does not have them. */
  missing: string[];
}

/** No guard of Artemis can be asked in a portable way, but each refuses a call before it looks at the arguments. */
export async function unusableAmong(node: ArtemisNode, probes: Probes, names = Object.keys(probes)): Promise<Unusable> {
  const { answers } = await node.query(({ broker }) =>
    Object.fromEntries(names.map((name) => [name, exec(broker, name, ...(probes[name] ?? []))])),
  );
  const those = (test: (reply: JolokiaReply) => boolean): string[] =>
    names.filter((name) => answers[name] && test(answers[name].reply));
  return { denied: those(isDenied), missing: those(isMissingOperation) };
}

export function lacking(missing: readonly string[]): string {
  return `This version of Artemis lacks ${missing.join(', ')} in the form that Tapline calls.`;
}

/** Why this user cannot install and remove resources of the kind, or null. */
export async function missingRights(node: ArtemisNode, kind: keyof typeof NEEDED): Promise<string | null> {
  const probes = { ...probesFor(node.dialect), ...(kind !== 'TAP' && TOPOLOGY_PROBES) };
  const { denied, missing } = await unusableAmong(
    node,
    probes,
    NEEDED[kind]?.filter((name) => name in probes),
  );
  if (missing.length > 0) return `Node ${node.name}: ${lacking(missing)} ${UPGRADE}`;
  if (denied.length === 0) return null;
  const isExposed = kind === 'TAP' && denied.includes('addSecuritySettings');
  const exposure = isExposed ? " Without it, the tap's queue could not be restricted." : '';
  return `On node ${node.name}, Tapline's broker user may not call ${denied.join(', ')}.${exposure} Grant the right in the broker's management.xml or Jolokia policy.`;
}
