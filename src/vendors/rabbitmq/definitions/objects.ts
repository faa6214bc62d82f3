import { type ComparedField, type ComparedObject, MASK } from '../../../port/definitions.ts';
import { traitsOf } from './compare.ts';
import { readDocument } from './document.ts';
import { type Entry, isBuiltIn, isLink, isServerNamed, isTapObject } from './entry.ts';
import { canonicalJson, type Fields, fieldsOf, isFields, parseQuickly } from './json.ts';

/** Only a URI that splits in one way is shown in part. Its query can hold a key's password. */
const PLAIN_URI =
  /^(amqps?:\/\/)(?:([\w.%-]*)(:[^@/?#]*)?@)?((?:[\w.-]*|\[[\da-f:]+\])(?::\d+)?(?:\/[\w.%-]*)?)(\?[^@]*)?$/i;
const SECRET_NAME = /passw|secret|token|credential|api.?key/i;
/** In canonical JSON, at any depth. */
const SECRET_KEY = new RegExp(`"[^"]*(?:${SECRET_NAME.source})[^"]*":`, 'i');

function maskedUri(uri: unknown): unknown {
  if (Array.isArray(uri)) return uri.map(maskedUri);
  const [, scheme, user, password, place, query] = (typeof uri === 'string' && PLAIN_URI.exec(uri)) || [];
  if (!scheme) return MASK;
  const login = user === undefined ? '' : `${user}${password ? `:${MASK}` : ''}@`;
  return `${scheme}${login}${place}${query ? `?${MASK}` : ''}`;
}

/** A plugin's parameter can hold anything, so of those only a shovel's or federation link's plain values are shown. */
function isHidden(entry: Entry, name: string, value: unknown): boolean {
  if (SECRET_NAME.test(name) || SECRET_KEY.test(canonicalJson(value))) return true;
  if (entry.section !== 'parameters' && entry.section !== 'global_parameters') return false;
  return !isLink(entry) || [value].flat(Number.POSITIVE_INFINITY).some(isFields);
}

function fieldOf(entry: Entry, name: string, given: unknown): ComparedField {
  const value = canonicalJson(given);
  if (isHidden(entry, name, given)) return { value, masked: MASK };
  const hasUri = (isLink(entry) && name.endsWith('uri')) || /:\/\/.*[@?]/.test(value);
  const masked = hasUri ? canonicalJson(maskedUri(given)) : value;
  return masked === value ? { value } : { value, masked };
}

function valuesOf(entry: Entry): Fields {
  const traits = traitsOf(entry);
  if (entry.list === 'users') {
    const { password, password_hash, hashing_algorithm } = entry.fields;
    return { ...traits, password, password_hash, hashing_algorithm };
  }
  if (entry.list !== 'vhosts') return traits;
  // Versions differ in whether they export what is empty.
  return Object.fromEntries(Object.entries(traits).filter(([, value]) => String(value) !== ''));
}

/** A binding's label holds its arguments. */
function nameOf({ label, fields }: Entry): string {
  const table = canonicalJson(fields.arguments ?? {});
  return SECRET_KEY.test(table) ? label.replace(table, MASK) : label;
}

/** Without taps, and what the broker makes for itself. */
export function objectsOf(text: string): ComparedObject[] {
  return readDocument(fieldsOf(parseQuickly(text)), null)
    .entries.filter((entry) => !isTapObject(entry) && !isServerNamed(entry))
    .filter((entry) => entry.list === 'vhosts' || !isBuiltIn(entry))
    .map((entry) => {
      const values = Object.entries(valuesOf(entry)).filter(([, value]) => value !== undefined && value !== null);
      const fields = new Map(values.map(([name, value]) => [name, fieldOf(entry, name, value)]));
      return { section: entry.section, name: nameOf(entry), key: entry.key, fields };
    });
}
