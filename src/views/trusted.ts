import { type DocumentNode, type GraphQLResolveInfo, Kind, print, separateOperations, visit } from 'graphql';
import { z } from 'zod';
import { messageOf } from '../model/failure.ts';
import { remember } from '../model/memo.ts';
import { parseGraphql } from './payload/sdl.ts';
import { SchemaError } from './payload/types.ts';

/** Apollo's manifest; or a map of ids to texts, as Relay and Code Generator write. */
const manifest = z.union([
  z
    .object({ operations: z.array(z.object({ id: z.string(), body: z.string() })) })
    .transform(({ operations }) => new Map(operations.map(({ id, body }) => [id, body]))),
  z.record(z.string(), z.string()).transform((texts) => new Map(Object.entries(texts))),
]);

/** Clients add `__typename`, and put fragments in any order. */
function spellingsOf(document: DocumentNode): string[] {
  const bare = visit(document, { Field: ({ name }) => (name.value === '__typename' ? null : undefined) });
  return Object.values(separateOperations(bare)).map(({ definitions }) => definitions.map(print).sort().join('\n'));
}

const spellings = new WeakMap<object, string | undefined>();

/** The only operations that may read a view. */
export class TrustedDocuments {
  /** By their ids. */
  readonly texts: ReadonlyMap<string, string>;
  readonly #spellings = new Set<string | undefined>();

  constructor(json: string) {
    let given: unknown;
    try {
      given = JSON.parse(json);
    } catch (error) {
      throw new SchemaError(messageOf(error));
    }
    const { data } = manifest.safeParse(given);
    if (!data) throw new SchemaError("expected an object of ids and documents, or Apollo's persisted query manifest");
    this.texts = data;
    for (const [id, text] of data) {
      try {
        for (const each of spellingsOf(parseGraphql(text))) this.#spellings.add(each);
      } catch (error) {
        throw new SchemaError(
          `in the document ${JSON.stringify(id)}: ${messageOf(error)}`,
          json.slice(0, json.indexOf(id)).split('\n').length,
        );
      }
    }
  }

  has({ operation, fragments }: Pick<GraphQLResolveInfo, 'operation' | 'fragments'>): boolean {
    const spell = (): string | undefined =>
      spellingsOf({ kind: Kind.DOCUMENT, definitions: [operation, ...Object.values(fragments)] })[0];
    return this.#spellings.has(remember(spell, spellings)(operation));
  }
}
