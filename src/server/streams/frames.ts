import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import type { SharedResult } from './channels.ts';

const FINAL_TEXT_FRAME = 0x81;
const AFTER = Buffer.from('}');

/** The head of a server's frame, as in RFC 6455, section 5.2. */
function frameHead(length: number): Buffer {
  if (length < 126) return Buffer.of(FINAL_TEXT_FRAME, length);
  if (length < 2 ** 16) return Buffer.of(FINAL_TEXT_FRAME, 126, length >> 8, length & 0xff);
  const head = Buffer.of(FINAL_TEXT_FRAME, 127, 0, 0, 0, 0, 0, 0, 0, 0);
  head.writeUIntBE(length, 4, 6);
  return head;
}

/**
 * Sends a shared result as the `next` message of one operation. `ws` would need the shared bytes copied for each socket,
 * or sent as a fragment that each client has to copy. So the frame goes straight to `tcp`. It stays in
 * order, since without compression `ws` holds nothing back.
 */
export function sendShared(
  socket: WebSocket,
  tcp: Duplex,
  id: string,
  { bytes }: SharedResult,
  done: (error?: Error | null) => void,
): void {
  if (socket.readyState !== socket.OPEN) {
    done(new Error('The WebSocket is closing.'));
    return;
  }
  const before = Buffer.from(`{"id":${JSON.stringify(id)},"type":"next","payload":`);
  const head = frameHead(before.length + bytes.length + AFTER.length);
  tcp.cork();
  for (const part of [head, before, bytes]) tcp.write(part);
  tcp.write(AFTER, done);
  tcp.uncork();
}
