import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { MAX_FILE_BYTES } from '../model/comparison.ts';
import { Failure } from '../model/failure.ts';
import type { LimitSettings } from '../model/settings.ts';
import { limitExceeded } from './limits.ts';

// A broker.xml may be far larger than any other request. Which operation a body holds shows only once it is read, so
// bodies past `maxRequestBytes` are read one at a time, and refused unless they turn out to carry a file.

/** The root fields that take a file. */
const FILE_FIELDS = new Set(['compareBrokerXml', 'release']);

/** JSON's escapes can make a file's text three times as long. */
const MAX_FILE_REQUEST_BYTES = 3 * MAX_FILE_BYTES;

export class LargeBodies {
  readonly #limits: LimitSettings;
  /** Settles when the last request in the queue has ended. */
  #last: Promise<unknown> = Promise.resolve();

  constructor(limits: LimitSettings) {
    this.#limits = limits;
  }

  /** A large body keeps its turn until `ended`, since its text is held for as long. */
  async read(request: IncomingMessage, ended: AbortSignal): Promise<{ bytes: Buffer<ArrayBuffer>; isLarge: boolean }> {
    const declared = Number(request.headers['content-length'] ?? 0);
    const chunks: Buffer[] = [];
    let size = 0;
    let isLarge = false;
    const admit = async (bytes: number): Promise<void> => {
      if (bytes <= this.#limits.maxRequestBytes) return;
      if (bytes > MAX_FILE_REQUEST_BYTES) throw this.#tooLarge();
      if (!isLarge) await this.#turn(ended);
      isLarge = true;
    };
    await admit(declared);
    try {
      for await (const chunk of request.iterator({ destroyOnReturn: false })) {
        size += chunk.length;
        await admit(size);
        chunks.push(chunk);
      }
    } catch (error) {
      // What is left is discarded, so that the client gets as far as reading the answer.
      request.resume();
      throw error instanceof Failure ? error : new Failure('INVALID_INPUT', 'The request ended before its body did.');
    }
    return { bytes: Buffer.concat(chunks), isLarge };
  }

  /** A large body's file must come in a variable, so that its document is no larger than any other. */
  requireSmallDocument(query: string): void {
    if (Buffer.byteLength(query) > this.#limits.maxRequestBytes) throw this.#tooLarge();
  }

  /** Null stands for a fragment, whose fields are not looked into. */
  requireFileFields(rootFields: readonly (string | null)[]): void {
    const fields = rootFields.filter((field) => field !== '__typename');
    if (fields.length === 0 || !fields.every((field) => FILE_FIELDS.has(field ?? ''))) throw this.#tooLarge();
  }

  async #turn(ended: AbortSignal): Promise<void> {
    const earlier = this.#last;
    this.#last = earlier.then(() => (ended.aborted ? undefined : once(ended, 'abort')));
    await earlier;
  }

  #tooLarge(): Failure {
    const { message } = limitExceeded(this.#limits, 'maxRequestBytes');
    return new Failure('LIMIT_EXCEEDED', `${message} Only a broker.xml in a variable may be larger, up to 10 MB.`);
  }
}
