// Lists and amounts, as people type them. Whatever is spelt here reads back the same.

const QUOTED = String.raw`"(?:[^"\\\n]|\\.)*"`;
const ENTRY = new RegExp(`(?:${QUOTED}|[^,\\n])+`, 'g');

function unquoted(entry: string): string {
  try {
    return entry.startsWith('"') ? JSON.parse(entry) : entry;
  } catch {
    return entry;
  }
}

/** Split at commas and line ends. An entry that is empty, or holds one of those, goes in double quotes. */
export function listOf(text: string): string[] {
  return (text.match(ENTRY) ?? [])
    .map((entry) => entry.trim())
    .filter(Boolean)
    .map(unquoted);
}

export function spellList(entries: readonly string[] | null | undefined, separator = '\n'): string {
  const isPlain = (entry: string): boolean =>
    listOf(`${entry},""`).join('\n') === `${entry}\n` && !/[\r\n]/.test(entry);
  return (entries ?? []).map((entry) => (entry && isPlain(entry) ? entry : JSON.stringify(entry))).join(separator);
}

/** Each unit's spellings and size, the largest first. The first is the short one. A word for it comes last, in both numbers. */
export type Units = readonly (readonly [spellings: string, size: number])[];

export const COUNT: Units = [['', 1]];
export const BYTES: Units = [
  ['TiB tib', 2 ** 40],
  ['GiB gib', 2 ** 30],
  ['GB gb', 1e9],
  ['MiB mib', 2 ** 20],
  ['MB mb', 1e6],
  ['KiB kib', 2 ** 10],
  ['kB KB kb', 1e3],
  ['B byte bytes', 1],
];
/** No `M`: whoever means months would get minutes, and lose messages. */
export const MILLISECONDS: Units = [
  ['d day days', 86_400_000],
  ['h hour hours', 3_600_000],
  ['min m minute minutes', 60_000],
  ['s second seconds', 1000],
  ['ms millisecond milliseconds', 1],
];

const PART = /\s*((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?)\s*([a-z]*)/giy;

/** Reads `10,000`, `1.5 GiB` or `1h 30m`. Undefined if it is no such amount. */
export function amountOf(text: string, units: Units): number | undefined {
  const parts = [...text.trim().matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join('') !== text.trim()) return;
  // "10 000" is not ten and nothing.
  if (parts.length > 1 && parts.some(([, , unit]) => !unit)) return;
  // To many, "100.000" is a hundred thousand.
  if (units === COUNT && text.includes('.')) return;
  const sizeOf = (unit = ''): number => units.find(([names]) => names.split(' ').includes(unit))?.[1] ?? Number.NaN;
  const sum = parts.reduce(
    (total, [, digits = '', unit]) => total + Number(digits.replaceAll(',', '')) * sizeOf(unit),
    0,
  );
  return Number.isSafeInteger(Math.round(sum)) ? Math.round(sum) : undefined;
}

/** Messages a second: `0.5` or `1,000`. Undefined unless it is a number above 0. */
export function rateOf(text: string): number | undefined {
  return (/^[\d.]+$/.test(text.trim()) ? Number(text) : amountOf(text, COUNT)) || undefined;
}

/** In the largest unit that takes it whole. */
export function spellAmount(amount: number, units: Units, { inWords = false } = {}): string {
  const [spellings, size] = units.find(([, each]) => amount % each === 0) ?? ['', 1];
  const names = spellings.split(' ');
  const name = inWords && spellings.endsWith('s') ? names.at(amount === size ? -2 : -1) : names[0];
  return `${(amount / size).toLocaleString('en')} ${name}`.trim();
}

/** The API writes a `Duration` in ISO 8601, in days and smaller units. */
export function millisecondsOf(duration: string): number {
  return amountOf(duration.replace(/[PT]/g, '').toLowerCase(), MILLISECONDS) ?? Number.NaN;
}
