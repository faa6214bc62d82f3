import { Failure } from '../model/failure.ts';

const UNITS = new Map([
  ['', 1],
  ['b', 1],
  ['kb', 1e3],
  ['mb', 1e6],
  ['gb', 1e9],
  ['tb', 1e12],
  ['kib', 2 ** 10],
  ['mib', 2 ** 20],
  ['gib', 2 ** 30],
  ['tib', 2 ** 40],
]);

/** Reads a count of bytes, bare or with a unit: `10MB` is 10,000,000 and `256KiB` is 262,144. */
export function parseSize(size: string | number): number {
  const [, amount, suffix = ''] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/.exec(String(size).trim().toLowerCase()) ?? [];
  const unit = UNITS.get(suffix);
  if (amount === undefined || unit === undefined || (unit === 1 && !Number.isInteger(Number(amount)))) {
    throw new Failure(
      'INVALID_INPUT',
      'Expected a whole number of bytes, or a size such as 256KiB or 10MB (KB, MB, GB, TB, KiB, MiB, GiB or TiB).',
    );
  }
  const bytes = Math.round(Number(amount) * unit);
  if (!Number.isSafeInteger(bytes)) throw new Failure('INVALID_INPUT', 'The size is too large.');
  return bytes;
}
