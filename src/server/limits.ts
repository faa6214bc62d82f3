import { EnvelopArmor } from '@escape.tech/graphql-armor';
import type { Plugin, YogaInitialContext } from 'graphql-yoga';
import { Failure } from '../model/failure.ts';
import type { LimitSettings } from '../model/settings.ts';

const EXCESS: Record<keyof LimitSettings, (limit: number) => string> = {
  maxRequestBytes: (limit) => `The request is larger than ${limit} bytes`,
  maxDepth: (limit) => `The operation nests more than ${limit} fields deep`,
  maxAliases: (limit) => `The operation has more than ${limit} aliases`,
  maxTokens: (limit) => `The document has more than ${limit} tokens`,
  maxOperationsPerSocket: (limit) => `This WebSocket already runs ${limit} operations`,
};

export function limitExceeded(limits: LimitSettings, key: keyof LimitSettings): Failure {
  return new Failure('LIMIT_EXCEEDED', `${EXCESS[key](limits[key])}. Ask for less, or raise limits.${key}.`);
}

export function documentLimits(limits: LimitSettings): Plugin[] {
  const limit = (key: keyof LimitSettings): { n: number; onReject: (() => never)[] } => ({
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
    costLimit: { enabled: false },
    blockFieldSuggestion: { enabled: false },
  }).protect().plugins;
}

/** Brackets can nest deeper than the parser's stack before any of the limits is reached. */
export function withinStack<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof RangeError) throw new Failure('LIMIT_EXCEEDED', 'The document nests too deeply to be read.');
    throw error;
  }
}
