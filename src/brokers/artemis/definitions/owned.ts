import { isDeepStrictEqual } from 'node:util';
import { matchesAddress } from '../../../model/address-pattern.ts';
import type { SettingValues } from '../../../model/address-settings.ts';
import type { Divert } from '../../../model/divert.ts';
import type { OwnedDivert, Resource } from '../../../model/resource.ts';
import { probeAddress } from '../effective.ts';
import { withoutQuirks } from '../grant-quirks.ts';
import { type Comparison, differingKeys } from './change.ts';
import type { Backup } from './document.ts';

// For an object that Tapline owns, its record outranks the backup: a restore writes it as recorded, or not at all.

type Owned<Kind> = Extract<Resource, { kind: Kind }>;

function recordsOf<Kind extends Resource['kind']>(kind: Kind, owned: readonly Resource[]): Owned<Kind>[] {
  return owned.filter((each): each is Owned<Kind> => each.kind === kind);
}

export function recordOf<Kind extends Resource['kind']>(kind: Kind, name: string, { owned }: Comparison) {
  return recordsOf(kind, owned).find((each) => each.name === name);
}

export function recordedDivert({ name, spec: { onDrift: _, ...definition } }: OwnedDivert): Divert {
  return { name, ...definition };
}

/** Tapline's settings that apply under a match, from the widest on. As the broker ranks them, roughly. */
export function recordsOver<Kind extends Resource['kind']>(kind: Kind, match: string, at: Comparison): Owned<Kind>[] {
  const own = recordOf(kind, match, at);
  const wider = recordsOf(kind, at.owned)
    .filter((each) => each !== own && matchesAddress(each.name, probeAddress(match)))
    .sort((a, b) => a.name.length - b.name.length);
  return own ? [...wider, own] : wider;
}

/** The backup, with the records' specs for those of Tapline's objects that the broker does not have as recorded. */
export function withRecords(at: Comparison): Backup {
  const { backup, state } = at;
  const present = <Kind extends Resource['kind']>(kind: Kind, name: string): Owned<Kind> | undefined => {
    const record = recordOf(kind, name, at);
    return record?.intent === 'present' ? record : undefined;
  };
  return {
    ...backup,
    diverts: backup.diverts.map((divert) => {
      const record = present('DIVERT', divert.name);
      return record && !state.diverts.has(divert.name) ? recordedDivert(record) : divert;
    }),
    addressSettings: backup.addressSettings.map(({ name, values }) => {
      const recorded: SettingValues = present('ADDRESS_SETTING', name)?.spec.values ?? values;
      const isThere = differingKeys(recorded, state.settings.get(probeAddress(name)) ?? {}).length === 0;
      return { name, values: isThere ? values : recorded };
    }),
    securitySettings: backup.securitySettings.map(({ name, grants }) => {
      const recorded = present('SECURITY_SETTING', name)?.spec.grants ?? grants;
      const found = withoutQuirks(state.grants.get(probeAddress(name)) ?? [], recorded);
      return { name, grants: isDeepStrictEqual(found, recorded) ? grants : recorded };
    }),
  };
}
