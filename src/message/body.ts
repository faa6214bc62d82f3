import { isUtf8 } from 'node:buffer';
import type { Message } from '../model/message.ts';
import { readValue } from './amqp/reader.ts';
import { toJson } from './amqp/spelling.ts';
import { MAX_NESTING, MalformedAmqp } from './amqp/value.ts';
import { endOfValue } from './json-scan.ts';

/** A TEXT or BYTES body as text, byte order mark included. Null for other kinds, and when the bytes are not UTF-8. */
export function bodyText({ envelope, body }: Message): string | null {
  if (envelope.bodyKind !== 'TEXT' && envelope.bodyKind !== 'BYTES') return null;
  if (isUtf8(body)) return body.toString();
  if (!envelope.truncated) return null;
  try {
    // A streaming decoder holds back a character that the cut split, and refuses any other bad byte.
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(body, { stream: true });
  } catch {
    return null;
  }
}

/**
 * A TEXT or BYTES body parsed, or a MAP or LIST decoded. Null when it is cut, is not JSON, or is nested deeper than
 * `MAX_NESTING`. An integer that a double would round is a decimal string.
 */
export function bodyJson(message: Message): unknown {
  const { bodyKind, truncated } = message.envelope;
  if (truncated) return null;
  try {
    if (bodyKind === 'MAP' || bodyKind === 'LIST') return toJson(readValue(message.body));
    const text = bodyText(message);
    return text === null ? null : parseJson(withoutBom(text));
  } catch (error) {
    if (error instanceof MalformedAmqp || error instanceof SyntaxError) return null;
    throw error;
  }
}

function withoutBom(text: string): string {
  return text.startsWith('\uFEFF') ? text.slice(1) : text;
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(withoutBom(text));
    return true;
  } catch {
    return false;
  }
}

/** lossless-json's own parser recurses, refuses repeated keys and assigns `__proto__`; `JSON.parse` does none of that. */
function parseJson(text: string): unknown {
  const parsed: unknown = JSON.parse(text);
  // The text is valid from here on, so a token's first character tells what it is.
  const tokens = /["[\]{}]|-?\d[\d.eE+-]*/g;
  let depth = 0;
  let quoted = '';
  let copiedTo = 0;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const [token] = match;
    if (token === '"') {
      tokens.lastIndex = endOfValue(text, match.index);
    } else if (token === '[' || token === '{') {
      if (++depth > MAX_NESTING) return null;
    } else if (token === ']' || token === '}') {
      depth--;
    } else if (wouldBeRounded(token)) {
      quoted += `${text.slice(copiedTo, match.index)}"${token}"`;
      copiedTo = tokens.lastIndex;
    }
  }
  return copiedTo === 0 ? parsed : JSON.parse(quoted + text.slice(copiedTo));
}

function wouldBeRounded(number: string): boolean {
  const magnitude = Math.abs(Number(number));
  if (magnitude <= Number.MAX_SAFE_INTEGER) return false;
  // 6.02e23 was a double to its producer too, and reads back with the same digits.
  return /^-?\d+$/.test(number) || significantDigits(number) !== significantDigits(magnitude.toExponential());
}

function significantDigits(number: string): string | undefined {
  const mantissa = number.replace(/e.*|\./gi, '');
  return /[1-9](?:\d*[1-9])?/.exec(mantissa)?.[0];
}
