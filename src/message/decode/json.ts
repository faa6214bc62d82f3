import { MAX_NESTING } from '../amqp/value.ts';
import { endOfValue } from '../json-scan.ts';
import { checkDepth } from './limits.ts';

const MAY_BE_ROUNDED = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/;
const MAY_BE_TOO_DEEP = new RegExp(`^\\s*(?:[[{][^[{]*){${MAX_NESTING + 1}}`);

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
  if (!MAY_BE_ROUNDED.test(text) && !MAY_BE_TOO_DEEP.test(text)) return JSON.parse(text);
  const tokens = /["[\]{}]|-?\d[\d.eE+-]*/g;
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
