import { matchesAddress } from '../../../access/address-pattern.ts';
import type { Resource } from '../../../model/resource.ts';
import type { Divert } from '../routing/divert-model.ts';
import type { OwnedDivert } from '../routing/model.ts';
import { probeAddress } from '../settings/effective.ts';
import { hasGrants, unmetKeys } from './as-wanted.ts';
import type { Comparison } from './change.ts';
import type { Document } from './document.ts';

// For an object that Tapline owns, its record outranks the backup: a restore writes it as recorded, or not at all.

type Owned<Kind> = Extract<Resource, { kind: Kind }>;

function recordsOf<Kind extends Resource['kind']>(kind: Kind, owned: readonly Resource[]): Owned<Kind>[] {
  return owned.filter((each): each is Owned<Kind> => each.kind === kind);
}

export function recordOf<Kind extends Resource['kind']>(
  kind: Kind,
  name: string,
  { owned }: Comparison,
): Owned<Kind> | undefined {
  return recordsOf(kind, owned).find((each) => each.name === name);
}

export function recordedDivert({ name, spec: { onDrift: _, ...definition } }: OwnedDivert): Divert {
  return { name, ...definition };
}

/** Tapline's settings that apply under a match, from the widest on. As the broker ranks them, roughly. */
export function recordsOver<Kind extends Resource['kind']>(kind: Kind, match: string, at: Comparison): Owned<Kind>[] {
  const { wildcards } = at.state.facts;
  const own = recordOf(kind, match, at);
  const wider = recordsOf(kind, at.owned)
    .filter((each) => each !== own && matchesAddress(each.name, probeAddress(match, wildcards), wildcards))
    .sort((a, b) => a.name.length - b.name.length);
  return own ? [...wider, own] : wider;
}

/** The backup, with those of Tapline's objects that the broker has lost as they are recorded, newer ones too. */
export function withRecords({ backup, state, owned }: Comparison): Document {
  const present = owned.filter(({ intent }) => intent === 'present');
  const merged = <One extends { name: string }>(saved: readonly One[], lost: readonly One[]): One[] => [
    ...new Map([...saved, ...lost].map((each) => [each.name, each])).values(),
  ];
  const diverts = recordsOf('DIVERT', present).filter(({ name }) => !state.diverts.has(name));
  const values = recordsOf('ADDRESS_SETTING', present)
    .map(({ name, spec }) => ({ name, values: spec.values }))
    .filter(({ name, values }) => unmetKeys(name, values, state).length > 0);
  const rights = recordsOf('SECURITY_SETTING', present)
    .map(({ name, spec }) => ({ name, grants: spec.grants }))
    .filter(({ name, grants }) => !hasGrants(name, grants, state));
  return {
    ...backup,
    diverts: merged(backup.diverts, diverts.map(recordedDivert)),
    addressSettings: merged(backup.addressSettings, values),
    securitySettings: merged(backup.securitySettings, rights),
  };
}
