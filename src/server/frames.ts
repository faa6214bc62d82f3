import type { Duplex } from 'node:stream';
import type { FormattedExecutionResult } from 'graphql';
import type { WebSocket } from 'ws';
import type { SharedResult } from './audiences.ts';

const HOLE = '"payload":null';
const FINAL_TEXT_FRAME = 0x81;

/** The head of a server's frame, as in RFC 6455, section 5.2. */
function frameHead(length: number): Buffer {
  if (length < 126) return Buffer.of(FINAL_TEXT_FRAME, length);
  if (length < 2 ** 16) return Buffer.of(FINAL_TEXT_FRAME, 126, length >> 8, length & 0xff);
  const head = Buffer.of(FINAL_TEXT_FRAME, 127, 0, 0, 0, 0, 0, 0, 0, 0);
  head.writeUIntBE(length, 4, 6);
  return head;
}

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

  /**
   * `ws` would need the shared bytes copied for each socket, or sent as a fragment that each client has to copy. So
   * that frame goes straight to the `wire`. It keeps its turn, since without compression `ws` holds nothing back.
   */
  send(socket: WebSocket, wire: Duplex, message: string, done: (error?: Error | null) => void): void {
    const payload = this.#payload;
    this.#payload = null;
    if (!payload || socket.readyState !== socket.OPEN) {
      socket.send(message, done);
      return;
    }
    // Inside the client's id, these quotes would be escaped.
    const end = message.indexOf(HOLE) + HOLE.length;
    const [before, after] = [message.slice(0, end - 'null'.length), message.slice(end)];
    wire.cork();
    wire.write(frameHead(Buffer.byteLength(before) + payload.length + Buffer.byteLength(after)));
    wire.write(before);
    wire.write(payload);
    wire.write(after, done);
    wire.uncork();
  }
}
