import type { Plugin } from 'graphql-yoga';

type Processor = NonNullable<Parameters<NonNullable<Plugin['onResultProcess']>>[0]['resultProcessor']>;

const EVENT_START = 'event: next\n';

/**
 * Yoga gives a server-sent event no id, so its encoder adds one. That has to come before the data: the client of
 * graphql-tools takes all that follows `data:` for JSON.
 */
export function withEventIds(process: Processor, currentId: () => string | undefined): Processor {
  class Encoder extends TextEncoder {
    override encode(text = '') {
      const id = text === EVENT_START && currentId();
      return super.encode(id ? `${text}id: ${id}\n` : text);
    }
  }
  return (result, fetchAPI, mediaType) => process(result, { ...fetchAPI, TextEncoder: Encoder }, mediaType);
}
