import { type Hazard, hazard } from '../../model/hazard.ts';
import { describeWildcards, hasWildcard } from '../../model/wildcards.ts';
import type { Dialect } from './dialect.ts';
import type { NodeFacts } from './node.ts';

export type VersionFacts = Dialect & Pick<NodeFacts, 'Version' | 'PersistenceEnabled'>;

export const STATE_WILDCARDS =
  "Set `wildcards` in this broker's configuration to its <wildcard-addresses>: on a stock broker, `{ delimiter: '.', singleWord: '*', anyWords: '#' }`.";
export const WILDCARDS_UNKNOWN =
  "Tapline cannot learn the broker's wildcard syntax. That takes the right to call addAddressSettings or addSecuritySettings, and a Jolokia that passes on the broker's errors.";

export const DIVERTS_COME_BACK =
  'On this version of Artemis, a divert that is removed over management comes back at the next restart.';
const UPGRADE = 'Upgrade the broker to 2.33.0 or later.';

/** No broker takes these for wildcards. */
const PLAIN_NAME = /^[\p{L}\p{N}._-]*$/u;

/** Refuses names whose meaning depends on a syntax that is not known. */
export function unknownWildcards(facts: Pick<NodeFacts, 'knowsWildcards'>, names: readonly string[]): Hazard[] {
  if (facts.knowsWildcards || names.every((name) => PLAIN_NAME.test(name))) return [];
  return [hazard('BLOCKING', 'WILDCARD_SYNTAX', `${WILDCARDS_UNKNOWN} ${STATE_WILDCARDS}`)];
}

export function keepsDestroyedDiverts(facts: VersionFacts): boolean {
  return !facts.takesSettingsJson && facts.PersistenceEnabled;
}

export function unsafeForDiverts(facts: VersionFacts): Hazard[] {
  const message = `${DIVERTS_COME_BACK} Put the divert in broker.xml. ${UPGRADE}`;
  return keepsDestroyedDiverts(facts) ? [hazard('BLOCKING', 'OLD_VERSION', message)] : [];
}

export function unsafeForTaps(facts: VersionFacts): Hazard[] {
  if (!facts.takesSettingsJson) {
    const message = `A tap is not safe on Artemis ${facts.Version}. Its duplicate-id cache cannot be switched off there, so a copy could fail a producer's transaction. Its diverts would also come back at each restart, after its removal. ${UPGRADE}`;
    return [hazard('BLOCKING', 'OLD_VERSION', message)];
  }
  const message = `The broker has ${describeWildcards(facts.wildcards)}, so it would read a tap's own names as patterns.`;
  return hasWildcard('.:_', facts.wildcards) ? [hazard('BLOCKING', 'WILDCARD_SYNTAX', message)] : [];
}
