import { expect } from 'vitest';
import { diagnose } from '../../src/cli/diagnose.ts';
import { parseConfig } from '../../src/config/load.ts';

export const PASSED = { state: 'PASSED', fix: null };
export const SKIPPED = { state: 'NOT_CHECKED' };
const finding = (state) => (detail, fix) => ({
  state,
  detail: expect.stringMatching(detail),
  fix: expect.stringMatching(fix),
});
export const [failed, warned] = [finding('FAILED'), finding('WARNING')];

const byName = ({ checks }) => Object.fromEntries(checks.map((check) => [check.name, check]));
export const withNode = (entry, node) => ({ ...entry, nodes: [{ ...entry.nodes[0], ...node }] });

/** For each node of a broker's entry, its checks by name. */
export async function nodesOf(entry) {
  const [{ nodes }] = await diagnose(parseConfig({ brokers: [entry] }));
  return nodes.map(byName);
}
export const checksOf = async (entry) => (await nodesOf(entry))[0];

export async function healthOf(gateway) {
  return (await gateway.data('{ broker(name: "main") { health { state detail } } }')).broker.health;
}
