import { Budget } from '../../../model/budget.ts';
import { Failure } from '../../../model/failure.ts';
import { DIVERT_ROUTING_TYPES, type DivertRoutingType, type Transformer } from '../routing/divert-model.ts';
import { ADDRESS_SETTINGS } from '../settings/address-settings.ts';
import { ALL_PERMISSIONS, type Grant, type Permission, permissionKey } from '../settings/grant.ts';
import { divertFields, type Fields, grantFields, TRANSFORMER_PROPERTY } from './fields.ts';
import type { Coverage } from './model.ts';
import { booleanIn, choiceIn, hasPlaceholder, settingIn, trimmed, withoutDefaults } from './values.ts';
import { childNamed, invalidAt, requiredAttribute, type XmlElement } from './xml.ts';

/** One divert or setting of the file. */
export interface FileEntry {
  /** A setting's name is its match. */
  name: string;
  line: string;
  fields: Fields;
  /** The fields whose values are placeholders. */
  unknown: ReadonlySet<string>;
  /** Why it may hold more than `fields` shows, or null. */
  doubt: string | null;
}

/** What the file says of one kind. */
export interface Section {
  coverage: Coverage;
  /** By name or match. */
  entries: ReadonlyMap<string, FileEntry>;
  /** Those whose name or match has a placeholder. */
  nameless: FileEntry[];
  /** Why the section may have entries that cannot be seen. */
  doubts: string[];
}

const DIVERT_CHILDREN = new Set([
  'address',
  'forwarding-address',
  'filter',
  'exclusive',
  'routing-type',
  'routing-name',
  'transformer',
  'transformer-class-name',
]);

const SETTINGS_BY_ELEMENT = new Map(
  Object.entries(ADDRESS_SETTINGS).flatMap(([key, setting]) =>
    [setting.xml, setting.xmlAlias].flatMap((name) => (name ? [[name, { key, setting }] as const] : [])),
  ),
);

const PERMISSIONS_BY_TYPE = new Map<string, Permission>([
  ...ALL_PERMISSIONS.map((permission) => [permissionKey(permission), permission] as const),
  ['createTempQueue', 'CREATE_NON_DURABLE_QUEUE'],
  ['deleteTempQueue', 'DELETE_NON_DURABLE_QUEUE'],
]);

export function doubtAbout({ name, line }: XmlElement): string {
  if (name === 'include') return `The XInclude on line ${line} was not followed.`;
  if (name === 'security-setting-plugin') return `The plugin on line ${line} supplies grants that are not in the file.`;
  return `Tapline does not know the element <${name.slice(0, 80)}> on line ${line}.`;
}

function entry(element: XmlElement, name: string, all: Fields, doubt: string | null): FileEntry {
  const unknown = new Set([...all].filter(([, value]) => hasPlaceholder(value)).map(([key]) => key));
  const fields = new Map([...all].map(([key, value]) => [key, withoutDefaults(value)]));
  return { name: withoutDefaults(name), line: element.line, fields, unknown, doubt };
}

function transformerIn(divert: XmlElement): Transformer | null {
  const transformer = childNamed(divert, 'transformer');
  const className = transformer ? childNamed(transformer, 'class-name') : childNamed(divert, 'transformer-class-name');
  if (!className) return null;
  const properties = (transformer?.children ?? [])
    .filter(({ name }) => name === 'property')
    .map((property) => [withoutDefaults(requiredAttribute(property, 'key')), requiredAttribute(property, 'value')]);
  return { className: trimmed(className.text), properties: Object.fromEntries(properties) };
}

export function divertEntry(element: XmlElement): FileEntry {
  const name = requiredAttribute(element, 'name');
  const unknownChild =
    element.children.find((child) => !DIVERT_CHILDREN.has(child.name)) ??
    childNamed(element, 'transformer')?.children.find((child) => child.name === 'include');

  function value(childName: string, read = (child: XmlElement): string => trimmed(child.text)): string | undefined {
    const child = childNamed(element, childName);
    return child && (hasPlaceholder(child.text) ? trimmed(child.text) : read(child));
  }
  function required(childName: string): string {
    const text = value(childName);
    if (!text && unknownChild?.name !== 'include') throw invalidAt(element.line, `<divert> needs <${childName}>.`);
    return text ?? '';
  }

  const routingType = value('routing-type', (child) => choiceIn(child, Object.keys(DIVERT_ROUTING_TYPES)));
  const filter = childNamed(element, 'filter');
  const fields = new Map(
    divertFields({
      name,
      address: required('address'),
      forwardingAddress: required('forwarding-address'),
      filter: filter ? requiredAttribute(filter, 'string') : null,
      exclusive: false,
      routingType: (routingType ?? 'STRIP') as DivertRoutingType,
      routingName: value('routing-name') ?? null,
      transformer: transformerIn(element),
    }),
  ).set('exclusive', value('exclusive', booleanIn) ?? 'false');
  const hasUnknownKey = [...fields.keys()].some((key) => key.startsWith(TRANSFORMER_PROPERTY) && hasPlaceholder(key));
  const keyDoubt = hasUnknownKey ? 'The key of a transformer property is a placeholder.' : null;
  return entry(element, name, fields, unknownChild ? doubtAbout(unknownChild) : keyDoubt);
}

export function addressSettingEntry(element: XmlElement): FileEntry {
  const fields = new Map<string, string>();
  let doubt: string | null = null;
  for (const child of element.children) {
    const known = SETTINGS_BY_ELEMENT.get(child.name);
    if (!known) doubt ??= doubtAbout(child);
    else fields.set(known.key, hasPlaceholder(child.text) ? trimmed(child.text) : settingIn(child, known.setting));
  }
  return entry(element, requiredAttribute(element, 'match'), fields, doubt);
}

/** For each role that permissions name, the outside roles that get the same. */
export interface RoleMappings {
  roles: ReadonlyMap<string, readonly string[]>;
  /** Mappings multiply permissions, so a small file could stand for any number of grants. */
  grants: Budget;
}

const MAX_GRANTS = 500_000;
const TOO_MANY = `The file grants roles over ${MAX_GRANTS} permissions. Compare it in parts.`;

export function roleMappingsIn(elements: readonly XmlElement[]): RoleMappings {
  const mappings = new Map<string, string[]>();
  for (const element of elements) {
    const from = trimmed(requiredAttribute(element, 'from'));
    for (const to of requiredAttribute(element, 'to').split(',').map(trimmed)) {
      mappings
        .set(to, mappings.get(to) ?? [])
        .get(to)
        ?.push(from);
    }
  }
  return { roles: mappings, grants: new Budget(MAX_GRANTS, new Failure('LIMIT_EXCEEDED', TOO_MANY, { field: 'xml' })) };
}

export function securitySettingEntry(element: XmlElement, mappings: RoleMappings): FileEntry {
  const grants: Grant[] = [];
  let doubt: string | null = null;
  for (const child of element.children) {
    if (child.name !== 'permission') {
      doubt ??= doubtAbout(child);
      continue;
    }
    const type = requiredAttribute(child, 'type');
    // The broker looks a role up in the mappings before it trims it.
    const named = requiredAttribute(child, 'roles').split(',');
    const roles = [...new Set(named)].flatMap((role) => [trimmed(role), ...(mappings.roles.get(role) ?? [])]);
    mappings.grants.spend(roles.length);
    const permission = PERMISSIONS_BY_TYPE.get(type);
    if (hasPlaceholder(`${type}${named}${roles}`)) doubt ??= `The permission on line ${child.line} has a placeholder.`;
    // The broker skips a type that it does not know.
    else if (permission) for (const role of roles.filter(Boolean)) grants.push({ role, permissions: [permission] });
  }
  return entry(element, requiredAttribute(element, 'match'), grantFields(grants), doubt);
}
