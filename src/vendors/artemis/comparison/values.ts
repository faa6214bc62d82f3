import type { AddressSetting } from '../settings/address-settings.ts';
import { invalidAt, type XmlElement } from './xml.ts';

// Values as the broker's own parser reads them, each in one spelling, so that equal values are equal text.

const SIZE = /^(\d{1,30})\s*(?:([kmg])i?)?b?$/i;
const SIZE_SHIFTS: Record<string, bigint> = { k: 10n, m: 20n, g: 30n };
const INTEGER = /^[+-]?\d{1,30}$/;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** As Java's `trim`, which leaves a no-break space in place. */
export function trimmed(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && text.charCodeAt(start) <= 32) start++;
  while (end > start && text.charCodeAt(end - 1) <= 32) end--;
  return text.slice(start, end);
}

export function hasPlaceholder(text: string): boolean {
  const start = text.indexOf('${');
  return start >= 0 && text.includes('}', start);
}

/** The text before its first placeholder, and after its last. */
function aroundPlaceholders(text: string): [string, string] {
  return [text.slice(0, text.indexOf('${')), text.slice(text.lastIndexOf('}') + 1)];
}

/** Whether the text could be `candidate` once its placeholders are filled in. */
export function mayBecome(text: string, candidate: string): boolean {
  const [before, after] = aroundPlaceholders(text);
  return candidate.startsWith(before) && candidate.endsWith(after);
}

/** `${name:default}` without the default, which may be a secret. */
export function withoutDefaults(text: string): string {
  if (!hasPlaceholder(text)) return text;
  return text.replace(/\$\{([^:}]*)[^}]*\}?/g, (_, name: string) => `\${${name}}`);
}

function mistyped({ name, line }: XmlElement, expected: string): never {
  throw invalidAt(line, `<${name}> must be ${expected}.`);
}

export function booleanIn(element: XmlElement): string {
  const text = trimmed(element.text).toLowerCase();
  // The schema allows 1, which the broker then reads as false.
  return ['true', 'false', '0', '1'].includes(text) ? String(text === 'true') : mistyped(element, 'true or false');
}

export function choiceIn(element: XmlElement, choices: readonly string[]): string {
  const text = trimmed(element.text);
  return choices.includes(text) ? text : mistyped(element, `one of ${choices.join(', ')}`);
}

function integerIn(element: XmlElement, takesSize: boolean): string {
  const text = trimmed(element.text);
  const [, amount, unit = ''] = (takesSize && SIZE.exec(text)) || [];
  if (amount !== undefined) return String(BigInt(amount) << (SIZE_SHIFTS[unit.toLowerCase()] ?? 0n));
  if (INTEGER.test(text)) return String(BigInt(text));
  return mistyped(element, takesSize ? 'a whole number, with K, M or G if any unit' : 'a whole number');
}

export function settingIn(element: XmlElement, setting: AddressSetting): string {
  const text = trimmed(element.text);
  switch (setting.type) {
    case 'string':
      return text;
    case 'boolean':
      return booleanIn(element);
    case 'enum':
      return choiceIn(element, Object.keys(setting.enum?.values ?? {}));
    case 'double':
      return DECIMAL.test(text) ? String(Number(text)) : mistyped(element, 'a number');
    default:
      return integerIn(element, setting.takesSize);
  }
}
