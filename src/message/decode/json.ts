import { MAX_NESTING } from '../amqp/value.ts';
import { endOfValue } from '../json-scan.ts';
import { checkDepth } from './limits.ts';

// These only spare most texts the slow look at each token. Spelt out, V8 finds the digits several times as fast.
const SIXTEEN_DIGITS = new RegExp('[\\d.]'.repeat(16));
const LONG_NUMBER = /(?:^|[:,[])\s*-?[\d.]{16}/;
const LARGE_EXPONENT = /\d[eE][-+\d]\d\d+(?![\w"-])/;

function hasManyBrackets(text: string): boolean {
  let count = 0;
  for (const bracket of '[{') {
    for (let at = text.indexOf(bracket); at >= 0 && count <= MAX_NESTING; at = text.indexOf(bracket, at + 1)) count++;
  }
  return count > MAX_NESTING;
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

/**
 * A number whose digits a double would change is a string. lossless-json's own parser recurses, refuses repeated keys
 * and assigns `__proto__`; `JSON.parse` does none of that.
 */
export function parseJson(written: string): unknown {
  const text = withoutBom(written);
  const mayBeRounded = (SIXTEEN_DIGITS.test(text) && LONG_NUMBER.test(text)) || LARGE_EXPONENT.test(text);
  if (!mayBeRounded && !(hasManyBrackets(text) && /^\s*[[{]/.test(text))) return JSON.parse(text);
  const tokens = mayBeRounded ? /["[\]{}]|-?\d[\d.eE+-]*/g : /["[\]{}]/g;
  let [depth, quoted, copiedTo] = [0, '', 0];
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const [token] = match;
    if (token === '"') {
      tokens.lastIndex = Math.min(endOfValue(text, match.index), text.length);
    } else if (token === '[' || token === '{') {
      checkDepth(++depth);
    } else if (token === ']' || token === '}') {
      depth--;
    } else if (wouldBeRounded(token)) {
      quoted += `${text.slice(copiedTo, match.index)}"${token}"`;
      copiedTo = tokens.lastIndex;
    }
  }
  // Quotes could make valid what was not.
  const parsed: unknown = JSON.parse(text);
  return copiedTo === 0 ? parsed : JSON.parse(quoted + text.slice(copiedTo));
}

/** 6.02e23 was a double to its producer too, and reads back with the same digits. */
export function wouldBeRounded(number: string): boolean {
  const magnitude = Math.abs(Number(number));
  if (/^-?\d+$/.test(number)) return magnitude > Number.MAX_SAFE_INTEGER;
  return significantDigits(number) !== significantDigits(magnitude.toExponential());
}

function significantDigits(number: string): string | undefined {
  const mantissa = number.replace(/e.*|\./gi, '');
  return /[1-9](?:\d*[1-9])?/.exec(mantissa)?.[0];
}
