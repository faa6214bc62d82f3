const NUMBERS = new Intl.NumberFormat('en');
const ZONE = new Intl.DateTimeFormat('en', { timeZoneName: 'shortOffset' });
const SIZE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

/** A 64-bit count comes as text. One that the broker has not reported is unknown, not zero. */
export function count(value: string | number | null | undefined): string {
  return value == null ? 'unknown' : NUMBERS.format(typeof value === 'string' ? BigInt(value) : value);
}

export function plural(value: string | number, noun: string): string {
  return `${count(value)} ${noun}${Number(value) === 1 ? '' : 's'}`;
}

export function size(bytes: string | number): string {
  const power = Math.min(Math.floor(Math.log2(Number(bytes) || 1) / 10), SIZE_UNITS.length - 1);
  return `${Number((Number(bytes) / 1024 ** power).toFixed(1))} ${SIZE_UNITS[power]}`;
}

/** As 2026-01-31 14:05:09, in the browser's time zone. */
export function dateTime(time: string | Date, isPrecise = false): string {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  return local.slice(0, isPrecise ? -1 : -5).replace('T', ' ');
}

/** The browser's zone at that time, as UTC+1. */
export function zoneOf(time: string | Date): string {
  return `UTC${ZONE.format(new Date(time)).split('GMT')[1]?.replace(/^\+0$/, '') ?? ''}`;
}

/** An enum's value in words. Both brokers' queues are just queues. */
export function words(value: string): string {
  return value
    .replace(/^(?:ARTEMIS|RABBITMQ)_/, '')
    .toLowerCase()
    .replaceAll('_', ' ');
}

/** Those of the parts that are there. */
export function present<Part>(...parts: (Part | false | '' | null | undefined)[]): Part[] {
  return parts.filter(Boolean) as Part[];
}
