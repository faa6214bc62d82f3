import { noCapabilities, unreadNode } from '../model/health.ts';
import type { Broker } from './port.ts';

/** Stands for a configured broker of a kind that has no adapter. It is listed, and never contacted. */
export function unsupportedBroker(name: string, kind: Broker['kind'], nodeNames: readonly string[]): Broker {
  const detail = `This version of Tapline has no adapter for ${kind} brokers.`;
  return {
    name,
    kind,
    nodeNames,
    inspect: async () => nodeNames.map((node) => unreadNode(node, { state: 'UNKNOWN', detail })),
    capabilities: async () => noCapabilities(false, detail),
    close: async () => {},
  };
}
