import { Client } from '@stomp/stompjs';
import { TCPWrapper } from '@stomp/tcp-wrapper';
import type { ArtemisEndpoints } from '../../../src/sandbox/artemis.ts';
import type { ClientOptions } from './target.ts';

export interface StompMessage {
  /** A Buffer goes with a content-length, which Artemis takes for bytes. A string goes without, and is text. */
  body: string | Buffer;
  headers?: Record<string, string>;
}

/** Sends in order, waiting for each receipt, and rejects on an ERROR frame. Needs 2.40.0. */
export async function sendStomp(
  broker: ArtemisEndpoints,
  address: string,
  messages: StompMessage[],
  { user = broker.users.app, routing = 'anycast' }: ClientOptions = {},
): Promise<void> {
  const client = new Client({
    webSocketFactory: () => new TCPWrapper('127.0.0.1', broker.port),
    connectHeaders: { host: 'localhost', login: user.username, passcode: user.password },
    reconnectDelay: 0,
    heartbeatIncoming: 0,
    heartbeatOutgoing: 0,
  });
  const failed = new Promise<never>((_, reject) => {
    client.onStompError = (frame) => reject(new Error(`STOMP error: ${frame.headers.message} ${frame.body}`));
    client.onWebSocketError = reject;
    client.onWebSocketClose = () => reject(new Error('The broker closed the STOMP connection.'));
  });
  failed.catch(() => {});
  const connected = new Promise((resolve) => {
    client.onConnect = resolve;
  });
  client.activate();
  try {
    await Promise.race([connected, failed]);
    for (const [index, { body, headers }] of messages.entries()) {
      const receipt = `${index}`;
      const received = new Promise((resolve) => client.watchForReceipt(receipt, resolve));
      client.publish({
        destination: address,
        headers: { 'destination-type': routing.toUpperCase(), ...headers, receipt },
        ...(typeof body === 'string' ? { body, skipContentLengthHeader: true } : { binaryBody: body }),
      });
      await Promise.race([received, failed]);
    }
  } finally {
    await client.deactivate({ force: true });
  }
}
