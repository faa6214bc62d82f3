import type { DecodeError } from '../../model/decoding.ts';
import { MAX_NESTING } from '../amqp/value.ts';

export const MAX_INFLATED_BYTES = 4 * 2 ** 20;
/** In a binary format one byte can make an object, so the size alone does not bound the memory. */
export const MAX_VALUES = 250_000;

export class Undecodable extends Error implements DecodeError {
  override readonly name = 'Undecodable';
  readonly code: DecodeError['code'];

  constructor(code: DecodeError['code'], message: string) {
    super(message);
    this.code = code;
  }
}

export const tooDeep = (): Undecodable => new Undecodable('TOO_DEEP', 'The body is nested too deep.');

export function checkDepth(depth: number): void {
  if (depth > MAX_NESTING) throw tooDeep();
}

export function checkValues(count: number): void {
  if (count > MAX_VALUES) throw new Undecodable('TOO_LARGE', `The body has over ${MAX_VALUES} values.`);
}
