import type { Config } from '../config/config.ts';
import { randomId } from '../model/random-id.ts';
import type { BrokerSettings, NodeSettings } from '../model/settings.ts';
import { type Check, type Finding, failed, type NodeDiagnosis } from '../port/diagnosis.ts';
import { type NodeView, overallHealth } from '../port/health.ts';
import { vendorOf } from '../port/registry.ts';
import { quoted } from './terminal.ts';

export interface BrokerReport {
  name: string;
  kind: string;
  nodes: { name: string; checks: Check[] }[];
  /** What is wrong with the nodes taken together. */
  checks: Check[];
}

/** Whatever `requestTimeout` allows a backup, nobody waits longer than this for a check. */
const LONGEST_REQUEST_MS = 15_000;

/** The clients do not send a query or fragment, and one may hold a secret. */
function bare(node: NodeSettings): NodeSettings {
  const cut = (url: string): string => url.replace(/[?#].*/, '');
  return { ...node, management: cut(node.management), amqp: cut(node.amqp) };
}

/** One node at a time: they may share a directory of users, which counts failed logins across them. */
async function diagnoseNodes(
  broker: BrokerSettings,
  installationId: string,
): Promise<(NodeDiagnosis & { name: string })[]> {
  const settings = { ...broker, requestTimeoutMs: Math.min(broker.requestTimeoutMs, LONGEST_REQUEST_MS) };
  const nodes: (NodeDiagnosis & { name: string })[] = [];
  for (const node of broker.nodes.map(bare)) {
    const refuser = nodes.find(({ isLoginRefused }) => isLoginRefused);
    const whyNoLogin = refuser
      ? `Node ${quoted(refuser.name)} refused the credentials, so they are not sent again.`
      : null;
    const diagnosis = await vendorOf(broker.kind).diagnose(node, settings, whyNoLogin, installationId);
    nodes.push({ name: node.name, ...diagnosis });
  }
  return nodes;
}

/** What makes the gateway refuse a broker although each node passes. */
function troubleAmong(views: readonly NodeView[], twin: string | undefined): Finding | null {
  if (twin !== undefined) {
    const detail = `This is the same broker as ${quoted(twin)}, and Tapline refuses to use it twice.`;
    return failed(detail, 'Take one of the two out of the configuration.');
  }
  if (views.length > 0 && views.every(({ active }) => active === false)) {
    return failed('None of the nodes that answered is active.', 'Start the primary, and see that it is among `nodes`.');
  }
  const { state, detail } = overallHealth(views);
  return state === 'DEGRADED' && detail ? failed(detail, 'List each server once, or stop one half of the pair.') : null;
}

/** Checks every configured broker with clients of its own. It opens no store, and changes nothing. */
export async function diagnose({ brokers, store }: Config): Promise<BrokerReport[]> {
  const installationId = store.installationId ?? randomId(8);
  const all = await Promise.all(
    brokers.map(async (broker) => {
      const nodes = await diagnoseNodes(broker, installationId);
      return { broker, nodes, views: nodes.flatMap(({ view }) => view ?? []) };
    }),
  );
  return all.map(({ broker: { name, kind }, nodes, views }, index) => {
    const isOurs = (other: NodeView): boolean => views.some(({ identity }) => identity && identity === other.identity);
    const trouble = troubleAmong(views, all.slice(0, index).find((earlier) => earlier.views.some(isOurs))?.broker.name);
    return {
      name,
      kind,
      nodes: nodes.map((node) => ({ name: node.name, checks: node.checks })),
      checks: trouble ? [{ name: 'nodes', ...trouble }] : [],
    };
  });
}
