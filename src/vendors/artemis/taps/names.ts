import { RESERVED_PREFIX } from '../../../model/tap.ts';

export interface TapNames {
  /** Starts every name of this tap on any node. */
  prefix: string;
  address: string;
  queue: string;
  /** `address::queue`. Sent to the bare address, copies would also reach production's `#` subscribers. */
  target: string;
  strippingDivert: string;
  multicastDivert: string;
  /** An address with no queue, which only counts what is sent to it. */
  counter: string;
  /**
   * That address with the name of the buffer, which is not bound to it, so the message goes nowhere. The name of a
   * queue that does not exist would fail a Qpid JMS message that comes over a core bridge.
   */
  counterTarget: string;
  countingDivert: string;
}

export function installationPrefix(installationId: string): string {
  return `${RESERVED_PREFIX}${installationId}.`;
}

/**
 * In a cluster each node needs its own address, or copies are balanced and duplicated between nodes. The broker's
 * node id tells them apart, and gives both halves of a failover pair the same names.
 */
export function tapNames(installationId: string, tapId: string, nodeId: string): TapNames {
  const prefix = `${installationPrefix(installationId)}${tapId}`;
  const address = `${prefix}.${nodeId.replace(/\W/g, '').slice(0, 8)}`;
  const queue = `${address}.q`;
  const counter = counterOf(address);
  return {
    ...{ prefix, address, queue, target: `${address}::${queue}` },
    ...{ strippingDivert: `${address}.s`, multicastDivert: `${address}.m` },
    ...{ counter, counterTarget: `${counter}::${queue}`, countingDivert: `${address}.c` },
  };
}

export function counterOf(address: string): string {
  return `${address}.skipped`;
}

/** Which tap, and which of its addresses, a name under this installation's prefix belongs to. */
export function ownerOf(installationId: string, name: string): { tapId: string; address: string } | null {
  const prefix = installationPrefix(installationId);
  const [, tapId, node] = (name.startsWith(prefix) && /^(\w+)\.(\w+)(?:\.|$)/.exec(name.slice(prefix.length))) || [];
  return tapId ? { tapId, address: `${prefix}${tapId}.${node}` } : null;
}
