import type { FormattedExecutionResult } from 'graphql';
import type { SharedResult } from './audiences.ts';

const HOLE = '"payload":null';

/**
 * Puts a shared result's bytes into the message that graphql-ws writes around it, which it would otherwise serialise
 * for each socket. It serialises and sends in one step, so the last stand-in to be serialised belongs to the next send.
 */
export class Frames {
  #payload: Buffer | null = null;

  standInFor(result: SharedResult): FormattedExecutionResult {
    const toJSON = (): null => {
      this.#payload = result.bytes;
      return null;
    };
    return { toJSON } as FormattedExecutionResult;
  }

  complete(message: string): string | Buffer {
    const payload = this.#payload;
    if (!payload) return message;
    this.#payload = null;
    // Inside the client's id, these quotes would be escaped.
    const end = message.indexOf(HOLE) + HOLE.length;
    return Buffer.concat([
      Buffer.from(message.slice(0, end - 'null'.length)),
      payload,
      Buffer.from(message.slice(end)),
    ]);
  }
}
