import { Failure } from './failure.ts';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const WEEK = 7 * DAY;

const AMOUNT = String.raw`(\d+(?:\.\d+)?)`;
const ISO = new RegExp(
  `^P(?=.)(?:${AMOUNT}W)?(?:${AMOUNT}D)?(?:T(?=.)(?:${AMOUNT}H)?(?:${AMOUNT}M)?(?:${AMOUNT}S)?)?$`,
  'i',
);
const SHORT = new RegExp(`^(?=.)${['[wW]', '[dD]', '[hH]', 'm', '[sS]', 'ms'].map(shortPart).join('')}$`);
/** The unit of each capture group, in both spellings. */
const UNITS = [WEEK, DAY, HOUR, MINUTE, SECOND, 1];
const CALENDAR = /^[Pp][^Tt]*[YyMm]|^[\d.]+ ?(?:M|[yY]|mo|months?|years?)$/;
const MAX_LENGTH = 64;

function shortPart(unit: string): string {
  return `(?:${AMOUNT} ?${unit} ?)?`;
}

/** Reads ISO 8601 (`PT90S`, `P1DT2H`) or a short form (`500ms`, `1h30m`, `7d`) as milliseconds. A day is 24 hours. */
export function parseDuration(text: string): number {
  const spelling = text.trim();
  if (spelling.length > MAX_LENGTH) throw notADuration();
  const match = ISO.exec(spelling.replaceAll(',', '.')) ?? SHORT.exec(spelling);
  if (!match && CALENDAR.test(spelling)) {
    throw new Failure(
      'INVALID_INPUT',
      'Months and years have no fixed length. Give days, such as 30d or P30D; minutes are written 10m or PT10M.',
    );
  }
  if (!match) throw notADuration();

  const exact = UNITS.reduce((sum, unit, index) => sum + Number(match[index + 1] ?? 0) * unit, 0);
  const milliseconds = Math.round(exact);
  if (!Number.isSafeInteger(milliseconds)) throw new Failure('INVALID_INPUT', 'The duration is too long.');
  if (milliseconds === 0 && exact > 0) {
    throw new Failure('INVALID_INPUT', 'The duration is shorter than a millisecond.');
  }
  return milliseconds;
}

function notADuration(): Failure {
  return new Failure(
    'INVALID_INPUT',
    'Expected a duration with a unit, such as 500ms, 90s, 10m, 1h30m or 7d, or in ISO 8601, such as PT90S or P7D.',
  );
}

/** Writes milliseconds as ISO 8601, in days and smaller units. */
export function formatDuration(milliseconds: number): string {
  const total = Math.round(Math.abs(milliseconds));
  if (total === 0) return 'PT0S';
  const time =
    isoPart(Math.floor((total % DAY) / HOUR), 'H') +
    isoPart(Math.floor((total % HOUR) / MINUTE), 'M') +
    isoPart((total % MINUTE) / SECOND, 'S');
  return `${milliseconds < 0 ? '-' : ''}P${isoPart(Math.floor(total / DAY), 'D')}${time && `T${time}`}`;
}

function isoPart(amount: number, unit: string): string {
  return amount === 0 ? '' : `${amount}${unit}`;
}
