import { type ComparedField, type ComparedObject, MASK } from '../../../port/definitions.ts';
import type { Grant } from '../settings/grant.ts';
import { IMPLIED } from './as-wanted.ts';
import type { Document } from './document.ts';

type Field = [name: string, field: ComparedField];

/** A 64-bit number is kept as a string, and shown as a number. */
function fieldsOf(values: object, prefix = ''): Field[] {
  return Object.entries(values)
    .filter(([, value]) => value !== null && value !== undefined)
    .map(([name, value]) => [prefix + name, { value: JSON.stringify(value).replace(/^"(-?\d+)"$/, '$1') }]);
}

function grantFields(grants: readonly Grant[] = []): Field[] {
  return grants.map(({ role, permissions }) => [`grants.${role}`, { value: JSON.stringify(permissions.toSorted()) }]);
}

function divertFields({ transformer, ...divert }: Omit<Document['diverts'][number], 'name'>): Field[] {
  const properties = Object.entries(transformer?.properties ?? {});
  return [
    ...fieldsOf({ ...divert, 'transformer.className': transformer?.className }),
    ...properties.map(([key, value]): Field => [`transformer.properties.${key}`, { value, masked: MASK }]),
  ];
}

/** An address has its merged settings and grants as fields: they are all that shows of a match that is not Tapline's. */
export function objectsOf(backup: Document): ComparedObject[] {
  function section<One extends { name: string }>(
    section: string,
    objects: readonly One[],
    fields: (object: Omit<One, 'name'>) => Field[],
  ): ComparedObject[] {
    return objects.map(({ name, ...rest }) => ({
      section,
      name,
      key: `${section} ${name}`,
      fields: new Map(fields(rest)),
    }));
  }
  const bridges = backup.bridges.map((name) => ({ name }));
  return [
    ...section('addresses', backup.addresses, ({ routingTypes, settings, grants }) => [
      ...fieldsOf({ routingTypes }),
      ...fieldsOf({ ...IMPLIED, ...backup.effectiveSettings[settings] }, 'settings.'),
      ...grantFields(backup.effectiveGrants[grants]),
    ]),
    ...section('queues', backup.queues, fieldsOf),
    ...section('diverts', backup.diverts, divertFields),
    ...section('addressSettings', backup.addressSettings, ({ values }) => fieldsOf(values)),
    ...section('securitySettings', backup.securitySettings, ({ grants }) => grantFields(grants)),
    ...section('bridges', bridges, () => []),
  ];
}
