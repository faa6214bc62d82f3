import { Failure } from './failure.ts';

/** A whole number that a double holds, in its one spelling. */
export const NUMBER = /0|[1-9]\d{0,14}/;

export function toOpaque(text: string): string {
  return Buffer.from(text).toString('base64url');
}

/** Null unless it is just what `toOpaque` gives: Node's decoder passes over characters that are not base64. */
export function fromOpaque(opaque: string): string | null {
  const text = Buffer.from(opaque, 'base64url').toString();
  return toOpaque(text) === opaque ? text : null;
}

export interface CursorCodec {
  encode(...parts: (string | number)[]): string;
  decode(cursor: string): string[];
}

/** Cursors that are base64url of `<version>:<part>:<part>…`. Any other text is refused with `INVALID_CURSOR`. */
export function cursorCodec(version: string, parts: readonly RegExp[], refusal: string, field?: string): CursorCodec {
  const shape = new RegExp(`^${[version, ...parts.map(({ source }) => `(${source})`)].join(':')}$`);
  return {
    encode: (...values) => toOpaque(`${version}:${values.join(':')}`),
    decode(cursor) {
      const match = shape.exec(fromOpaque(cursor) ?? '');
      if (match) return match.slice(1);
      throw new Failure('INVALID_CURSOR', refusal, { field });
    },
  };
}
