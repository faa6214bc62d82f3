import { connect, credentials, type Replies } from 'amqplib';
import type { RabbitNode } from '../node.ts';

/** Ready messages and consumers, from the queue itself and not from the statistics. */
export async function countNow(
  { amqpUrl, settings }: RabbitNode,
  vhost: string,
  queue: string,
): Promise<Replies.AssertQueue> {
  const url = new URL(amqpUrl);
  url.pathname = `/${encodeURIComponent(vhost)}`;
  const connection = await connect(url.href, {
    credentials: credentials.plain(settings.username, settings.password),
    timeout: settings.requestTimeoutMs,
    ...(settings.tls.ca ? { ca: settings.tls.ca } : {}),
  });
  // The call that an error interrupts rejects with it.
  connection.on('error', () => {});
  try {
    const channel = await connection.createChannel();
    channel.on('error', () => {});
    return await channel.checkQueue(queue);
  } finally {
    await connection.close().catch(() => {});
  }
}
