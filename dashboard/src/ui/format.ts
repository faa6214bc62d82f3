const NUMBERS = new Intl.NumberFormat('en');
const CLOCK = new Intl.DateTimeFormat('en-GB', { hour: '2-digit', minute: '2-digit', second: '2-digit' });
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

/** In the browser's time zone. */
export function clock(time: string | Date): string {
  return CLOCK.format(new Date(time));
}

export function preciseClock(time: string): string {
  return `${clock(time)}.${String(new Date(time).getMilliseconds()).padStart(3, '0')}`;
}

/** An enum's value in words. */
export function words(value: string): string {
  return value.toLowerCase().replaceAll('_', ' ');
}

/** Those of the parts that are there. */
export function present<Part>(...parts: (Part | false | '' | null | undefined)[]): Part[] {
  return parts.filter(Boolean) as Part[];
}
