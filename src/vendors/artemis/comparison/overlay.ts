import { Failure } from '../../../model/failure.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { chosenRoutingName, DIVERT_ROUTING_TYPES } from '../routing/divert-model.ts';
import { ADDRESS_SETTINGS, type AddressSetting } from '../settings/address-settings.ts';
import { ALL_PERMISSIONS, permissionKey } from '../settings/grant.ts';
import type { FileEntry, Section } from './entries.ts';
import { TRANSFORMER_PROPERTY } from './fields.ts';
import type { ComparedKind } from './model.ts';
import { BRACKETED, type Property } from './properties.ts';
import { hasPlaceholder, mayBecome, settingIn, withoutDefaults } from './values.ts';
import type { XmlElement } from './xml.ts';

// The broker reads its XML first. Then each property sets one field of an entry, which it creates if need be.

const COLLECTIONS: Record<ComparedKind, readonly string[]> = {
  DIVERT: ['divertConfigurations'],
  ADDRESS_SETTING: ['addressSettings', 'addressesSettings'],
  SECURITY_SETTING: ['securityRoles'],
};

interface Draft extends FileEntry {
  fields: Map<string, string>;
  unknown: Set<string>;
  changedRoles: Set<string>;
}

/** Applies the words of a key that follow the entry's name. False if they, or the value, are not understood. */
type Setter = (draft: Draft, words: readonly string[], value: string | null) => boolean;

/** `read` gives the value in the spelling of `Fields`: null for none, undefined if it cannot be read. */
function set(
  { fields, unknown }: Draft,
  key: string,
  value: string | null,
  read = (text: string): string | null | undefined => text,
): boolean {
  if (value === null) return false;
  const isOpen = hasPlaceholder(value);
  const text = isOpen ? withoutDefaults(value) : read(value);
  if (isOpen || text === undefined) unknown.add(key);
  else unknown.delete(key);
  if (typeof text === 'string') fields.set(key, text);
  else fields.delete(key);
  return text !== undefined;
}

function flagIn(text: string): string | undefined {
  if (/^(?:true|yes|y|on|1)$/i.test(text)) return 'true';
  return /^(?:false|no|n|off|0)$/i.test(text) ? 'false' : undefined;
}

function valueIn(text: string, setting: AddressSetting): string | undefined {
  if (setting.type === 'string') return text;
  if (setting.type === 'boolean') return flagIn(text);
  try {
    // The broker never takes `10M` for an int. For some longs it makes 0 of it, which should show as a difference.
    return settingIn(element('', '', text), { ...setting, takesSize: setting.type === 'long' });
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

const SETTINGS_BY_PROPERTY = new Map(
  Object.entries(ADDRESS_SETTINGS).map(([key, setting]) => [setting.property, { key, setting }]),
);

const setAddressSetting: Setter = (draft, [word = '', ...more], value) => {
  const known = SETTINGS_BY_PROPERTY.get(word);
  return !!known && more.length === 0 && set(draft, known.key, value, (text) => valueIn(text, known.setting));
};

const setGrant: Setter = ({ fields, changedRoles }, [role = '', word, ...more], value) => {
  if (hasPlaceholder(role) || role.startsWith(BRACKETED) || more.length > 0) return false;
  if (word === undefined && value === null) {
    fields.delete(role);
    // The broker keeps roles in a hash set, where it may not find one again that was changed.
    return !changedRoles.has(role);
  }
  changedRoles.add(role);
  const permission = ALL_PERMISSIONS.find((each) => permissionKey(each) === word);
  const flag = flagIn(value ?? '');
  if (!permission || !flag) return false;
  const before = fields.get(role)?.split(', ') ?? [];
  const held = ALL_PERMISSIONS.filter((each) => (each === permission ? flag === 'true' : before.includes(each)));
  if (held.length > 0) fields.set(role, held.join(', '));
  else fields.delete(role);
  return true;
};

const setTransformer: Setter = (draft, [word, key, ...more], value) => {
  if (word === 'className' && key === undefined) return set(draft, 'transformer.className', value);
  if (word === 'properties' && key === undefined && value !== null && !hasPlaceholder(value)) {
    // `a=1,b=2` stands for all of them.
    for (const field of draft.fields.keys())
      if (field.startsWith(TRANSFORMER_PROPERTY)) set(draft, field, '', () => null);
    const pairs = value.split(',').flatMap((pair) => (pair.trim() ? [pair.split('=')] : []));
    return pairs.every(
      ([name, text, extra]) => extra === undefined && set(draft, TRANSFORMER_PROPERTY + name, text || null),
    );
  }
  if (word !== 'properties' || key === undefined || hasPlaceholder(key) || more.length > 0) return false;
  const field = TRANSFORMER_PROPERTY + key.replace(BRACKETED, '');
  return value === null && !key.startsWith(BRACKETED) ? set(draft, field, '', () => null) : set(draft, field, value);
};

const setDivert: Setter = (draft, [word = '', ...more], value) => {
  if (word === 'transformerConfiguration') return setTransformer(draft, more, value);
  if (more.length > 0) return false;
  switch (word) {
    case 'name':
      return value === draft.name;
    case 'address':
    case 'forwardingAddress':
      return set(draft, word, value);
    case 'filterString':
      return set(draft, 'filter', value, (text) => text.trim() || null);
    case 'exclusive':
      return set(draft, word, value, flagIn);
    case 'routingType':
      return set(draft, word, value, (text) => (Object.hasOwn(DIVERT_ROUTING_TYPES, text) ? text : undefined));
    case 'routingName':
      return set(draft, word, value, (text) => chosenRoutingName({ name: draft.name, routingName: text }));
    default:
      return false;
  }
};

const SETTERS: Record<ComparedKind, Setter> = {
  DIVERT: setDivert,
  ADDRESS_SETTING: setAddressSetting,
  SECURITY_SETTING: setGrant,
};

const NEW_DIVERT = Object.entries({ exclusive: 'false', routingType: 'STRIP' });

function notUnderstood(line: string): string {
  return `Tapline does not know the key on line ${line}, or cannot tell what the broker makes of its value.`;
}

/** Of a section that stands for less than all of its kind, only the entries that it names are changed. */
export function withProperties(kind: ComparedKind, section: Section, properties: readonly Property[]): Section {
  const entries = new Map(section.entries);
  const nameless = [...section.nameless];
  const doubts = [...section.doubts];
  const drafts = new Map<string, Draft>();

  function draftOf(name: string, line: string): Draft {
    const base = entries.get(name);
    const draft: Draft = {
      name,
      line: base ? `${base.line}, and line ${line}` : line,
      fields: new Map(base?.fields ?? (kind === 'DIVERT' ? NEW_DIVERT : [])),
      unknown: new Set(base?.unknown),
      changedRoles: new Set(),
      // What is out of sight may hold the rest of this entry.
      doubt: base ? base.doubt : (section.doubts[0] ?? null),
    };
    drafts.set(name, draft);
    if (hasPlaceholder(name)) nameless.push(draft);
    else entries.set(name, draft);
    return draft;
  }

  for (const { path, value, line } of section.coverage === 'NONE' ? [] : properties) {
    const [collection = '', given, ...words] = path;
    if (hasPlaceholder(collection)) doubts.push(`The key on line ${line} starts with a placeholder.`);
    if (kind === 'SECURITY_SETTING' && collection === 'securitySettingPlugins') {
      doubts.push(`The plugin on line ${line} supplies grants that are not in the file.`);
    }
    if (!COLLECTIONS[kind].includes(collection)) continue;
    const name = withoutDefaults(given ?? '');
    if (name.startsWith(RESERVED_PREFIX)) continue;
    if (words.length === 0 && value === null && !hasPlaceholder(name)) {
      for (const each of given === undefined ? [...entries.keys()] : [name]) {
        entries.delete(each);
        drafts.delete(each);
      }
    } else if (words.length === 0 || name.startsWith(BRACKETED)) doubts.push(notUnderstood(line));
    else if (section.coverage === 'COMPLETE' || section.entries.has(name)) {
      const draft = drafts.get(name) ?? draftOf(name, line);
      if (!SETTERS[kind](draft, words, value)) draft.doubt ??= notUnderstood(line);
    }
  }

  const open = [...drafts.values()].filter(({ name }) => hasPlaceholder(name));
  if (open.length > 100)
    throw new Failure('LIMIT_EXCEEDED', 'Over 100 names have a placeholder.', { field: 'properties' });
  for (const [name, entry] of entries) {
    const other = open.find((draft) => mayBecome(draft.name, name));
    if (other)
      entries.set(name, { ...entry, doubt: `The name on line ${other.line} has a placeholder, and may be this one.` });
  }
  return { ...section, entries, nameless, doubts };
}

function element(name: string, line: string, text = '', children: XmlElement[] = []): XmlElement {
  return { name, line, attributes: {}, text, children };
}

const WILDCARD_ELEMENTS = new Map([
  ['delimiter', 'delimiter'],
  ['anyWords', 'any-words'],
  ['singleWord', 'single-word'],
]);

/** The children of `<core>`, with the properties that say how matches are read written as the XML would. */
export function withSyntaxProperties(top: readonly XmlElement[], properties: readonly Property[]): XmlElement[] {
  let wildcards = top.find(({ name }) => name === 'wildcard-addresses');
  const others = top.filter((each) => each !== wildcards);
  for (const { path, value, line } of properties) {
    const [collection = '', word = ''] = path;
    if (collection === 'literalMatchMarkers') others.push(element('literal-match-markers', line, value ?? ''));
    const name = /^wild[cC]ardConfiguration$/.test(collection) && WILDCARD_ELEMENTS.get(word);
    if (!name || value === null) continue;
    const kept = wildcards?.children.filter((child) => child.name !== name) ?? [];
    wildcards = element('wildcard-addresses', line, '', [...kept, element(name, line, value)]);
  }
  return wildcards ? [...others, wildcards] : others;
}
