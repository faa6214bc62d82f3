import { isDeepStrictEqual } from 'node:util';
import type { GraphQLSchema } from 'graphql';
import { attemptEach } from '../model/attempts.ts';
import { type Part, repeat } from '../model/part.ts';
import type { Compiled } from './graphql/schema.ts';
import { Source, type SourceParts } from './source.ts';

const INDEX_EVERY_MS = 1000;

/** The views that are in force. As a part, it keeps their indexes up to date. */
export class Views implements Part {
  readonly #parts: SourceParts;
  #compiled: Compiled;
  #sources = new Map<string, Source>();

  constructor(parts: SourceParts, compiled: Compiled) {
    this.#parts = parts;
    this.#compiled = compiled;
    this.reload(compiled);
  }

  get schema(): GraphQLSchema {
    return this.#compiled.schema;
  }

  /** By name. They go with the schema of the same moment. */
  get sources(): ReadonlyMap<string, Source> {
    return this.#sources;
  }

  /** The streams of a view that is as before go on. */
  reload(compiled: Compiled): void {
    const before = this.#sources;
    this.#compiled = compiled;
    this.#sources = new Map(
      compiled.views.map((view) => {
        const old = before.get(view.name);
        return [
          view.name,
          old && isDeepStrictEqual(old.view.settings, view.settings) ? old : new Source(view, this.#parts),
        ];
      }),
    );
    for (const [name, old] of before) if (this.#sources.get(name) !== old) old.retire();
  }

  /** The text of a trusted document. */
  readonly document = (id: string): string | undefined =>
    this.#compiled.views.map(({ trusted }) => trusted?.texts.get(id)).find(Boolean);

  run(signal: AbortSignal): Promise<void> {
    return repeat(
      { name: 'indexing views', intervalMs: INDEX_EVERY_MS, logger: this.#parts.logger, signal },
      async () => {
        let hasMore = false;
        await attemptEach(this.#sources.values(), async (source) => {
          hasMore = (await source.index()) || hasMore;
        });
        return hasMore ? 0 : INDEX_EVERY_MS;
      },
    );
  }
}
