import { createHash } from 'node:crypto';
import { serialize } from 'node:v8';
import type { ExecutionResult } from 'graphql';
import { LRUCache } from 'lru-cache';
import type { Principal } from '../../model/principal.ts';
import { TooLarge } from '../guards/response-size.ts';

/** Members that keep up ask for an event within moments of each other; any other executes it for itself. */
const KEPT_RESULTS = 4;
const KEPT_MS = 500;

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

type Result = ExecutionResult | TooLarge;

/** Executes an event in a context that is made from this principal, and from nothing else of the caller. */
type Execute = (principal: Principal) => Promise<Result>;

export interface Member {
  /** Executes, unless another member has just done so for this key. */
  resultOf(key: string | null, execute: Execute): Promise<Result>;
  leave(): void;
}

interface Execution {
  /** Executions are numbered as they begin. */
  number: number;
  /** Null if a resolver asked who the caller is. */
  result: Promise<Result | null>;
}

interface Channel {
  members: number;
  begun: number;
  /** Its selection has asked who the caller is, so each member executes for itself. */
  isPersonal: boolean;
  executions: LRUCache<string, Execution>;
}

/** Executes for the grant alone. Nothing in reach has an id, and the result is dropped if a resolver asks for one. */
async function executeForAll(grant: Omit<Principal, 'id'>, execute: Execute): Promise<Result | null> {
  let refusal: Error | undefined;
  const result = await execute({
    ...grant,
    get id(): never {
      refusal ??= new Error('A shared execution has no caller.');
      throw refusal;
    },
  });
  if (refusal) return null;
  return result instanceof TooLarge || result.errors ? result : new SharedResult(result);
}

/** Subscribers with the same document, variables and grant, for whom an event is executed and serialised once. */
export class Channels {
  readonly #channels = new Map<string, Channel>();

  join({ query, operationName, variables }: Interest, principal: Principal): Member {
    const { id: _id, claimKeys: _keys, claims: _claims, ...grant } = principal;
    // All that a shared execution is given, besides the event. JSON would spell a variable of 1e999 as null.
    const given = serialize([query, operationName ?? null, variables ?? {}, grant]);
    const name = createHash('sha256').update(given).digest('base64');
    const channel: Channel = this.#channels.get(name) ?? {
      members: 0,
      begun: 0,
      isPersonal: false,
      executions: new LRUCache({ max: KEPT_RESULTS, ttl: KEPT_MS, ttlAutopurge: true, ttlResolution: 0 }),
    };
    this.#channels.set(name, channel);
    channel.members++;
    // Resolvers read the store and brokers. So a member takes nothing that began before it joined, or before its last result.
    let seen = channel.begun;
    return {
      async resultOf(key, execute) {
        if (key !== null && channel.members > 1 && !channel.isPersonal) {
          const known = channel.executions.peek(key);
          const execution = known && known.number > seen ? known : begin(channel, key, executeForAll(grant, execute));
          seen = execution.number;
          const result = await execution.result;
          if (result) return result;
          channel.isPersonal = true;
        }
        seen = channel.begun;
        return execute(principal);
      },
      leave: () => {
        if (--channel.members === 0) this.#channels.delete(name);
      },
    };
  }
}

function begin(channel: Channel, key: string, result: Execution['result']): Execution {
  const execution = { number: ++channel.begun, result };
  channel.executions.set(key, execution);
  return execution;
}
