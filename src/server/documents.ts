import { createHash } from 'node:crypto';
import type { DocumentNode } from 'graphql';
import { LRUCache } from 'lru-cache';
import { Failure } from '../model/failure.ts';

/** A parsed document takes about a hundred times the memory of its text. */
const KEPT_CHARACTERS = 128 * 1024;
const PERSISTED_CHARACTERS = 8 * 2 ** 20;

/** Valid documents by their text, so that many callers with one text parse, validate and hold it once. */
export function documentCache(): LRUCache<string, DocumentNode> {
  return new LRUCache({
    maxSize: KEPT_CHARACTERS,
    maxEntrySize: KEPT_CHARACTERS / 8,
    sizeCalculation: (_document, text) => text.length,
  });
}

/** Apollo's automatic persisted queries: a client sends a hash, and its text only when that is not known. */
export class PersistedQueries {
  readonly #listed: (id: string) => string | undefined;
  readonly #sent = new LRUCache<string, string>({
    max: 10_000,
    maxSize: PERSISTED_CHARACTERS,
    sizeCalculation: (text) => text.length,
  });

  /** `listed` gives the documents that the configuration has. */
  constructor(listed: (id: string) => string | undefined = () => undefined) {
    this.#listed = listed;
  }

  textOf(query: string, extensions: unknown): string {
    const persisted = (extensions as { persistedQuery?: { sha256Hash?: unknown } } | null | undefined)?.persistedQuery;
    if (!persisted) return query;
    const hash = persisted.sha256Hash;
    if (typeof hash !== 'string') throw new Failure('INVALID_INPUT', 'persistedQuery.sha256Hash must be a string.');
    if (!query) {
      const known = this.#listed(hash) ?? this.#sent.get(hash);
      if (known) return known;
      // Clients go by these words.
      throw new Failure('PERSISTED_QUERY_NOT_FOUND', 'PersistedQueryNotFound');
    }
    if (createHash('sha256').update(query).digest('hex') === hash) this.#sent.set(hash, query);
    else if (!this.#listed(hash))
      throw new Failure('INVALID_INPUT', 'persistedQuery.sha256Hash is not the hash of the query.');
    return query;
  }
}
