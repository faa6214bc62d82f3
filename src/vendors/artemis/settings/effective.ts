import { exec } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import type { SettingValues } from './address-settings.ts';
import { ALL_PERMISSIONS, type Grant, normalGrants, permissionKey } from './grant.ts';
import { settingsFromBroker } from './jolokia.ts';

// Artemis lists no matches and shows no entry by itself: only what results for one address from all that apply.

/** A word that no operator's match has. */
const UNMATCHED = 'tapline-probe';

/** An address that the match covers and, as far as can be told, no narrower one. */
export function probeAddress(match: string): string {
  const words = { '*': UNMATCHED, '#': Array(5).fill(UNMATCHED).join('.') };
  return match.replace(/(?<=^|\.)[*#](?=\.|$)/g, (wildcard) => words[wildcard as '*' | '#']);
}

/** An address that shows what a match inherits: just outside it, under the same wider ones. Null if none is outside. */
export function siblingAddress(match: string): string | null {
  const words = match.split('.');
  const last = words.findLastIndex((word) => word !== '*' && word !== '#');
  return last < 0 ? null : probeAddress(words.with(last, UNMATCHED).join('.'));
}

/** Addresses just outside the match, between which each wider match is likely to show. */
export function neighbourAddresses(match: string): string[] {
  const words = match.split('.');
  const beside = words.flatMap((word, index) =>
    word === '*' || word === '#' ? [] : words.with(index, UNMATCHED).join('.'),
  );
  return [...beside, ...(words.at(-1) === '#' ? [] : [`${match}.#`])].map(probeAddress);
}

/** Calls made in one tick travel as one bulk request. */
export async function effectiveSettings(node: Pick<ArtemisNode, 'query'>, address: string): Promise<SettingValues> {
  const { answers } = await node.query(({ broker }) => ({ json: exec(broker, 'getAddressSettingsAsJSON', address) }));
  return settingsFromBroker(answers.json.json());
}

export async function effectiveGrants(node: Pick<ArtemisNode, 'query'>, address: string): Promise<Grant[]> {
  const { answers } = await node.query(({ broker }) => ({ json: exec(broker, 'getRolesAsJSON', address) }));
  return normalGrants(
    answers.json.json<({ name: string } & Record<string, unknown>)[]>().map((row) => ({
      role: row.name,
      permissions: ALL_PERMISSIONS.filter((permission) => row[permissionKey(permission)] === true),
    })),
  );
}
