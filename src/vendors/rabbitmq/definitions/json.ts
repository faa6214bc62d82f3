import { LosslessNumber, parse } from 'lossless-json';
import { Failure, messageOf } from '../../../model/failure.ts';

// Here a small integer is a `number`. Any other is a `LosslessNumber`, since RabbitMQ tells 1 from 1.0 and 2^53 from 2^53+1.

export type Fields = Record<string, unknown>;

const SMALL_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;
/** It may match inside a string too, which only costs time. */
const MAY_LOSE_DIGITS = /[[:,]\s*(?:-0|-?\d{16}|-?\d+[.eE])/;
const MAX_DEPTH = 64;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);
}

/** RabbitMQ writes an empty table as `[]` in places. */
export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function isInteger(value: unknown): boolean {
  return typeof value === 'number' || (value instanceof LosslessNumber && /^-?\d+$/.test(value.value));
}

/** Refuses a repeated key too: which of the two the broker would take is not ours to guess. */
export function parseStrictly(text: string): unknown {
  try {
    return parse(text, null, (digits) => (SMALL_INTEGER.test(digits) ? Number(digits) : new LosslessNumber(digits)));
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep();
    // The parser's own words quote the file, which holds passwords.
    const position = Number(/position (\d+)$/.exec(messageOf(error))?.[1] ?? text.length);
    const line = text.slice(0, position).split('\n').length;
    const fault = messageOf(error).startsWith('Duplicate key') ? 'repeats a key' : 'is not valid JSON';
    throw new Failure('INVALID_INPUT', `The file ${fault} at line ${line}.`);
  }
}

/** As `parseStrictly`, and much faster where it can be, but it may miss a repeated key. */
export function parseQuickly(text: string): unknown {
  if (MAY_LOSE_DIGITS.test(text)) return parseStrictly(text);
  try {
    return JSON.parse(text);
  } catch {
    return parseStrictly(text);
  }
}

function tooDeep(): Failure {
  return new Failure('INVALID_INPUT', `The file nests values more than ${MAX_DEPTH} deep.`);
}

function write(value: unknown, spell: (digits: string) => string, depth: number): string {
  if (depth > MAX_DEPTH) throw tooDeep();
  if (value instanceof LosslessNumber) return spell(value.value);
  if (Array.isArray(value)) return `[${value.map((item) => write(item, spell, depth + 1)).join(',')}]`;
  if (!isFields(value)) return JSON.stringify(value ?? null);
  const members = Object.keys(value)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${write(value[key], spell, depth + 1)}`);
  return `{${members.join(',')}}`;
}

/** Every number keeps its spelling. */
export function exactJson(value: unknown): string {
  return write(value, (digits) => digits, 0);
}

function oneSpelling(digits: string): string {
  return /[.eE]/.test(digits) ? String(Number(digits)).replace(/^-?\d+$/, '$&.0') : digits;
}

/** The same text for values that the broker holds equal: `1.0e3` is `1000.0`, which is not `1000`. */
export function canonicalJson(value: unknown): string {
  return write(value, oneSpelling, 0);
}
