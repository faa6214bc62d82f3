import type { IncomingMessage } from 'node:http';
import type { GraphQLSchema } from 'graphql';
import { Failure } from '../../model/failure.ts';
import { MAX_FILE_BYTES } from '../../model/input.ts';
import type { LimitSettings } from '../../model/settings.ts';
import { limitExceeded } from '../guards/limits.ts';
import type { Hold } from './transfers.ts';

// A broker's file may be far larger than any other request. Which operation a body holds shows only once it is read, so
// bodies past `maxRequestBytes` are read, and refused unless they turn out to carry a file.

/** JSON's escapes can make a file's text three times as long. */
const MAX_FILE_REQUEST_BYTES = 3 * MAX_FILE_BYTES;

/** The body, or null once it is past `limit`. One past `free` counts against the caller's transfers. */
export async function readBody(
  request: IncomingMessage,
  hold: Hold,
  { free, limit }: { free: number; limit: number },
): Promise<Buffer<ArrayBuffer> | null> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    if (Number(request.headers['content-length']) > limit) return null;
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      if (size > limit) return null;
      if (size > free) hold.receiving(size, () => request.destroy());
      chunks.push(chunk);
    }
    if (size > free) hold.receiving(size);
    return Buffer.concat(chunks);
  } catch (error) {
    throw error instanceof Failure ? error : new Failure('INVALID_INPUT', 'The request ended before its body did.');
  } finally {
    // What is left is discarded, so that the client gets as far as reading the answer.
    request.resume();
  }
}

export class LargeBodies {
  readonly #limits: LimitSettings;
  /** The root fields that have the extension `takesFile`. */
  readonly #fileFields: Set<string | null>;

  constructor(limits: LimitSettings, schema: GraphQLSchema) {
    const fields = [schema.getQueryType(), schema.getMutationType()].flatMap((root) =>
      Object.values(root?.getFields() ?? {}),
    );
    this.#limits = limits;
    this.#fileFields = new Set(fields.filter(({ extensions }) => extensions.takesFile).map(({ name }) => name));
  }

  async read(request: IncomingMessage, hold: Hold): Promise<{ bytes: Buffer<ArrayBuffer>; isLarge: boolean }> {
    const free = this.#limits.maxRequestBytes;
    const bytes = await readBody(request, hold, {
      free,
      limit: this.#fileFields.size > 0 ? Math.max(free, MAX_FILE_REQUEST_BYTES) : free,
    });
    if (!bytes) throw this.#tooLarge();
    return { bytes, isLarge: bytes.length > free };
  }

  /** A large body's file must come in a variable, so that its document is no larger than any other. */
  requireSmallDocument(query: string): void {
    if (Buffer.byteLength(query) > this.#limits.maxRequestBytes) throw this.#tooLarge();
  }

  /** Null stands for a fragment, whose fields are not looked into. */
  requireFileFields(rootFields: readonly (string | null)[]): void {
    const fields = rootFields.filter((field) => field !== '__typename');
    if (fields.length === 0 || !fields.every((field) => this.#fileFields.has(field))) throw this.#tooLarge();
  }

  #tooLarge(): Failure {
    const { message } = limitExceeded(this.#limits, 'maxRequestBytes');
    const exception =
      this.#fileFields.size > 0
        ? ' Only a broker.xml in a variable may be larger, up to 10 MB, or the input of sendMessages.'
        : '';
    return new Failure('LIMIT_EXCEEDED', message + exception);
  }
}
