import type { DocumentNode } from 'graphql';
import { LRUCache } from 'lru-cache';

/** A parsed document takes about a hundred times the memory of its text. */
const KEPT_CHARACTERS = 128 * 1024;

/** Valid documents by their text, so that many callers with one text parse, validate and hold it once. */
export function documentCache(): LRUCache<string, DocumentNode> {
  return new LRUCache({
    maxSize: KEPT_CHARACTERS,
    maxEntrySize: KEPT_CHARACTERS / 8,
    sizeCalculation: (_document, text) => text.length,
  });
}
