import type { Failure } from '../model/failure.ts';
import type { Hazard, HazardCode } from '../model/hazard.ts';
import type { Drift } from '../model/resource.ts';
import { vendors } from '../port/registry.ts';
import type { Scope } from './grant.ts';

// A warning about something within a grant may name its neighbours outside, such as the divert that starves a tap.

const WITHHELD = '(withheld)';
const QUOTED = /"(?:[^"\\]|\\.)*"/gs;

/** These quote only what the caller gave. */
const OWN_HAZARDS: readonly HazardCode[] = ['NAME_TAKEN', 'MESSAGES_LOST'];

function unquoted(literal: string): string {
  try {
    return JSON.parse(literal) as string;
  } catch {
    return literal;
  }
}

/** Messages put every name in double quotes. */
export function withheldFrom(scope: Scope, text: string): string {
  if (scope.hasEveryName) return text;
  return text.replace(QUOTED, (literal) => (scope.mayShow(unquoted(literal)) ? literal : WITHHELD));
}

export function hazardMessageFor(scope: Scope, { code, field, message }: Hazard): string {
  const isOwn = OWN_HAZARDS.includes(code) || vendors.some(({ grants }) => grants.ownHazards.includes(code));
  return field || isOwn ? message : withheldFrom(scope, message);
}

/** A refusal repeats the messages of its hazards. */
export function failureMessageFor(scope: Scope, { message, hazards }: Pick<Failure, 'message' | 'hazards'>): string {
  return hazards.reduce((text, each) => text.replaceAll(each.message, () => hazardMessageFor(scope, each)), message);
}

/** A resource may have been pointed elsewhere by hand. */
export function driftedValueFor(scope: Scope, { field, actual }: Drift): string | null {
  const isAddress = vendors.some(({ grants }) => grants.addressFields.includes(field));
  return isAddress && actual !== null && !scope.mayShow(actual) ? WITHHELD : actual;
}
