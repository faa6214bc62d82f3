import type { Wildcards } from '../../../model/wildcards.ts';
import { exec } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import type { SettingValues } from './address-settings.ts';
import { ALL_PERMISSIONS, type Grant, normalGrants, permissionKey } from './grant.ts';
import { settingsFromBroker } from './jolokia.ts';

// Artemis lists no matches and shows no entry by itself: only what results for one address from all that apply.

/** A word that no operator's match has. */
const UNMATCHED = 'taplineprobe';

/** An address that the match covers and, as far as can be told, no narrower one. */
export function probeAddress(match: string, wildcards: Wildcards): string {
  return probeOf(match.split(wildcards.delimiter), wildcards);
}

function probeOf(words: readonly string[], { delimiter, singleWord, anyWords }: Wildcards): string {
  const filled = words.flatMap((word) =>
    word === anyWords ? Array(5).fill(UNMATCHED) : word === singleWord ? UNMATCHED : word,
  );
  return filled.join(delimiter);
}

/** The match with one of its plain words changed, for each of them. */
function besideAddresses(match: string, wildcards: Wildcards): string[] {
  const words = match.split(wildcards.delimiter);
  const isPlain = (word: string): boolean => word !== wildcards.singleWord && word !== wildcards.anyWords;
  return words.flatMap((word, index) => (isPlain(word) ? probeOf(words.with(index, UNMATCHED), wildcards) : []));
}

/** An address that shows what a match inherits: just outside it, under the same wider ones. Null if none is outside. */
export function siblingAddress(match: string, wildcards: Wildcards): string | null {
  return besideAddresses(match, wildcards).at(-1) ?? null;
}

/** Addresses just outside the match, between which each wider match is likely to show. */
export function neighbourAddresses(match: string, wildcards: Wildcards): string[] {
  const words = match.split(wildcards.delimiter);
  const below = words.at(-1) === wildcards.anyWords ? [] : [probeOf([...words, wildcards.anyWords], wildcards)];
  return [...besideAddresses(match, wildcards), ...below];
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
