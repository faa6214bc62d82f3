import { isInteger, isSafeNumber, parse } from 'lossless-json';
import { Failure } from '../../../model/failure.ts';
import { remember } from '../../../model/memo.ts';

export type JolokiaRequest =
  | { type: 'read'; mbean: string; attribute: string | readonly string[] }
  | { type: 'exec'; mbean: string; operation: string; arguments: readonly unknown[] }
  | { type: 'search'; mbean: string };

export interface JolokiaReply {
  status: number;
  value?: unknown;
  error?: string;
  error_type?: string;
}

/** Arguments that Jolokia takes for empty values. */
export const READ_AS_EMPTY = /^(?:\[null\]|"")$/;

export function read(mbean: string, attribute: string | readonly string[]): JolokiaRequest {
  return { type: 'read', mbean, attribute };
}

export const TEXT = 'java.lang.String';

function javaType(argument: unknown): string {
  if (typeof argument === 'boolean') return 'boolean';
  return typeof argument === 'number' ? 'int' : TEXT;
}

export function execAs(
  mbean: string,
  name: string,
  types: readonly string[],
  args: readonly unknown[],
): JolokiaRequest {
  return { type: 'exec', mbean, operation: `${name}(${types.join(',')})`, arguments: args };
}

/** The signature, which overloaded operations need, follows from the arguments. */
export function exec(mbean: string, name: string, ...args: (string | boolean | number | null)[]): JolokiaRequest {
  return execAs(mbean, name, args.map(javaType), args);
}

/** Spelt out, V8 finds them six times as fast as `\d{16}`. */
const SIXTEEN_DIGITS = new RegExp('\\d'.repeat(16));
/** Digits in a name, or in the strings of `listQueues`, should not cost a whole answer the slow parser. */
const LONG_NUMBER = /(?:^|[:,[])\s*-?\d{16}/;

/** Integers that a double cannot hold come back as bigints. */
export function parseExact(json: string): unknown {
  try {
    return parseStrict(json);
  } catch {
    // In a control character's escape, Jolokia spells the hex digits a to f as the six characters after `9`.
    const mended = json.replace(/\\(?:(u00[01])([:-?])|.)/g, (escaped, start?: string, digit?: string) =>
      digit ? `\\${start}${(digit.charCodeAt(0) - 0x30).toString(16)}` : escaped,
    );
    return parseStrict(mended);
  }
}

function parseStrict(json: string): unknown {
  if (!SIXTEEN_DIGITS.test(json) || !LONG_NUMBER.test(json)) return JSON.parse(json);
  return parse(json, null, {
    parseNumber: (text) => (isInteger(text) && !isSafeNumber(text) ? BigInt(text) : Number(text)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

export function isReply(value: unknown): value is JolokiaReply {
  return typeof value === 'object' && value !== null && typeof (value as JolokiaReply).status === 'number';
}

export function isDenied(reply: JolokiaReply): boolean {
  // Some guards throw from inside the call, which Jolokia reports as a 500.
  return reply.status === 403 || /SecurityException/.test(reply.error_type ?? '');
}

/** Jolokia's answer when this version has no such operation, or none with these arguments. */
export function isMissingOperation(reply: JolokiaReply): boolean {
  return reply.status === 400 && /^(?:[\w.]+ : )?No operation /.test(reply.error ?? '');
}

/** The broker's words without the Java class names around them. */
function brokerWords(reply: JolokiaReply): string {
  return (reply.error ?? `status ${reply.status}`).replace(/^(?:[\w$.]+(?:Exception|Error) ?: )+/, '').slice(0, 500);
}

function subject(request: JolokiaRequest): string {
  if (request.type === 'exec') return `call ${request.operation.replace(/\(.*/, '')}`;
  return request.type === 'read' ? `read ${[request.attribute].flat().join(', ')}` : 'list its MBeans';
}

/** Every tap's reading shares one answer of all diverts. */
const rowsOf = remember((matched: object) => Object.values(matched), new WeakMap());

/** A request with its reply, and the ways to take the value out. */
export class Answer {
  readonly request: JolokiaRequest;
  readonly reply: JolokiaReply;

  constructor(request: JolokiaRequest, reply: JolokiaReply) {
    this.request = request;
    this.reply = reply;
  }

  value<Value>(): Value {
    const { reply } = this;
    if (reply.status === 200) return reply.value as Value;
    const what = subject(this.request);
    if (isDenied(reply)) {
      throw new Failure(
        'BROKER_UNAUTHORIZED',
        `Tapline's broker user lacks the right to ${what}. Grant it in the broker's management.xml or Jolokia policy.`,
      );
    }
    if (
      reply.status === 404 ||
      /Broker is not started|AMQ229\d+: Server .*(?:not started|stopp)/i.test(reply.error ?? '')
    ) {
      throw new Failure('BROKER_UNREACHABLE', `The broker is starting, stopping or changing: ${brokerWords(reply)}`);
    }
    throw new Failure('REFUSED', `The broker failed to ${what}: ${brokerWords(reply)}`);
  }

  /** Null when there is no such MBean. */
  optional<Value>(): Value | null {
    return this.reply.status === 404 ? null : this.value<Value>();
  }

  /** For operations that return JSON inside a string. */
  json<Value>(): Value {
    return parseExact(this.value<string>()) as Value;
  }

  /** The attributes of every MBean that a pattern matched. */
  matches<Row>(): readonly Row[] {
    // An MBean that vanishes in mid-read is a 404 too, and must not pass for an empty list.
    if (this.reply.status === 404 && /No MBean/.test(this.reply.error ?? '')) return [];
    return rowsOf(this.value<object>());
  }
}
