import { EnvelopArmor } from '@escape.tech/graphql-armor';
import type { Plugin, YogaInitialContext } from 'graphql-yoga';
import { Failure } from '../../model/failure.ts';
import type { LimitSettings } from '../../model/settings.ts';

type Counted = Exclude<keyof LimitSettings, 'maxStallMs'>;

const EXCESS: Record<Counted, (limit: number) => string> = {
  maxRequestBytes: (limit) => `The request is larger than ${limit} bytes`,
  maxResponseBytes: (limit) => `The response would be larger than ${limit} bytes`,
  maxDepth: (limit) => `The operation nests more than ${limit} fields deep`,
  maxAliases: (limit) => `The operation has more than ${limit} aliases`,
  maxTokens: (limit) => `The document has more than ${limit} tokens`,
  maxOperationsPerSocket: (limit) => `This WebSocket already runs ${limit} operations`,
  maxCost: (limit) => `With every page full, the operation would return more than ${limit} objects`,
  maxSubscriptionsPerPrincipal: (limit) => `This caller already has ${limit} subscriptions`,
  maxRequestsPerMinute: (limit) => `This caller has made more than ${limit} requests a minute`,
  maxFailedLoginsPerMinute: (limit) =>
    `The token is wrong, and this address has sent more than ${limit} wrong ones a minute`,
};

/** A refusal that waiting cures. */
export class TooFrequent extends Failure {
  readonly retryAfterSeconds: number;

  constructor(message: string, waitMs: number) {
    super('LIMIT_EXCEEDED', message);
    this.retryAfterSeconds = Math.ceil(waitMs / 1000);
  }
}

export function rateExceeded(limits: LimitSettings, key: Counted, waitMs: number): TooFrequent {
  const remedy = `Wait ${Math.ceil(waitMs / 1000)} s, or raise limits.${key}.`;
  return new TooFrequent(`${EXCESS[key](limits[key])}. ${remedy}`, waitMs);
}

export function limitExceeded(limits: LimitSettings, key: Counted): Failure {
  return new Failure('LIMIT_EXCEEDED', `${EXCESS[key](limits[key])}. Ask for less, or raise limits.${key}.`);
}

/** A response's size shows only as it is made, and by then some of its mutations have run. */
export function responseTooLarge(limits: LimitSettings, mutations: readonly string[]): Failure {
  const failure = limitExceeded(limits, 'maxResponseBytes');
  if (mutations.length === 0) return failure;
  const ran = `These mutations ran all the same, and no others: ${mutations.join(', ')}. Query what they did.`;
  return new Failure('LIMIT_EXCEEDED', `${failure.message} ${ran}`);
}

export function documentLimits(limits: LimitSettings): Plugin[] {
  const limit = (key: Counted): { n: number; onReject: (() => never)[] } => ({
    n: limits[key],
    onReject: [
      () => {
        throw limitExceeded(limits, key);
      },
    ],
  });
  return new EnvelopArmor<YogaInitialContext>({
    maxDepth: { ...limit('maxDepth'), flattenFragments: true },
    maxAliases: { ...limit('maxAliases'), allowList: [] },
    maxTokens: limit('maxTokens'),
    // The token limit bounds directives, and whoever may ask may also introspect, so suggestions hide nothing.
    maxDirectives: { enabled: false },
    // It cannot see a page size that comes in a variable; cost.ts can.
    costLimit: { enabled: false },
    blockFieldSuggestion: { enabled: false },
  }).protect().plugins;
}

export const tooDeep = (): Failure => new Failure('LIMIT_EXCEEDED', 'The request nests too deeply to be read.');

/** Brackets can nest deeper than the parser's stack before any of the limits is reached. */
export function withinStack<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep();
    throw error;
  }
}
