import { createHash } from 'node:crypto';
import { serialize } from 'node:v8';
import type { ExecutionResult } from 'graphql';
import type { Principal } from '../model/principal.ts';

/** Members that keep up ask for an event within moments of each other; any other executes it for itself. */
const KEPT_RESULTS = 4;
const KEPT_MS = 500;

/**
 * A subscription field's `extensions.eventKey`. Events with one key must give one result for the same document,
 * variables and grant, whoever asks. Null, like a field without the extension, is never shared.
 */
export type EventKey = (event: unknown) => string | null;

/** A result that several subscribers get. It keeps only its JSON, as text for SSE and as bytes for WebSockets. */
export class SharedResult implements ExecutionResult {
  declare readonly data?: never;
  readonly #json: string;
  #bytes: Buffer | undefined;

  constructor(result: ExecutionResult) {
    this.#json = JSON.stringify(result);
  }

  /** Yoga calls this in place of `JSON.stringify`. */
  readonly stringify = (): string => this.#json;

  get bytes(): Buffer {
    this.#bytes ??= Buffer.from(this.#json);
    return this.#bytes;
  }
}

interface Interest {
  query: string;
  operationName: string | null | undefined;
  variables: unknown;
}

export interface Seat {
  /** Executes, unless another member has just done so for this key. */
  resultOf(key: string | null, execute: () => Promise<ExecutionResult>): Promise<ExecutionResult>;
  leave(): void;
}

interface Audience {
  members: number;
  results: Map<string, Promise<ExecutionResult>>;
}

/** Names all that a result depends on, besides the event. */
export function audienceOf({ query, operationName, variables }: Interest, { id: _id, ...grant }: Principal): string {
  // JSON would spell a variable of 1e999 as null.
  const interest = serialize([query, operationName ?? null, variables ?? {}, grant]);
  return createHash('sha256').update(interest).digest('base64');
}

/** Subscribers with the same document, variables and grant, for whom an event is executed and serialised once. */
export class Audiences {
  readonly #audiences = new Map<string, Audience>();

  join(name: string): Seat {
    const audience: Audience = this.#audiences.get(name) ?? { members: 0, results: new Map() };
    this.#audiences.set(name, audience);
    audience.members++;
    const { results } = audience;
    return {
      resultOf(key, execute) {
        if (key === null || audience.members === 1) return execute();
        const known = results.get(key);
        if (known) return known;
        const result = execute().then((each) => (each.errors ? each : new SharedResult(each)));
        results.set(key, result);
        const [oldest = key] = results.keys();
        if (results.size > KEPT_RESULTS) results.delete(oldest);
        forgetLater(results, key);
        return result;
      },
      leave: () => {
        if (--audience.members === 0) this.#audiences.delete(name);
      },
    };
  }
}

/** Apart, so that the timer does not hold on to the event and its result. */
function forgetLater(results: Audience['results'], key: string): void {
  setTimeout(() => results.delete(key), KEPT_MS).unref();
}
