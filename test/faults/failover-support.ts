import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { pause } from '../../src/model/waiting.ts';
import { freePort } from '../../src/sandbox/server.ts';
import { CONTRACT } from '../support/contract.ts';

/** For a condition that waits on a server's start or takeover. */
export const PATIENTLY = { timeout: 120_000, interval: 100 };

/** One version keeps the suite short. Set TAPLINE_FAILOVER_ARTEMIS for the other. */
export const ARTEMIS_VERSION = process.env.TAPLINE_FAILOVER_ARTEMIS ?? '2.57.0';

export const nodeEntry = (name, server, overrides = {}) => ({
  name,
  management: server.managementUrl,
  amqp: server.amqpUrl,
  ...overrides,
});

export const brokerOf = async (gateway) => (await gateway.data(CONTRACT.Brokers)).brokers[0];

export const activeOn = async (gateway) =>
  (await brokerOf(gateway)).brokerNodes.filter(({ active }) => active).map(({ name }) => name);

export const statusOf = async (gateway, name) =>
  (
    await gateway.data(
      'query ($name: String!) { tap(name: $name) { status { state detail hazards { code message } drift { name field } lastRepair { drift { name field } } } } }',
      { name },
    )
  ).tap.status;

/** Sends one number after the other until it is stopped or the test ends. A number whose send fails is not sent again. */
export function numberedTraffic(send: (number: number) => Promise<void>) {
  const accepted = [];
  const failed = [];
  let [isRunning, isDisturbed] = [true, false];
  const running = (async () => {
    for (let number = 1; isRunning; number++) {
      const sent = { number, from: Date.now() };
      await send(number).then(
        () => accepted.push({ ...sent, to: Date.now() }),
        (error) => failed.push({ ...sent, to: Date.now(), cause: error.message, isDisturbed }),
      );
      await pause(20);
    }
  })();
  const stop = async () => {
    isRunning = false;
    await running;
  };
  onTestFinished(stop);

  async function flow(count = 10) {
    const wanted = accepted.length + count;
    await expect.poll(() => accepted.length, PATIENTLY).toBeGreaterThanOrEqual(wanted);
  }

  return {
    accepted,
    failed,
    flow,
    stop,
    /** Sends may fail from the start of the fault until traffic flows again. */
    async through(fault: () => Promise<unknown>) {
      isDisturbed = true;
      await fault();
      await flow();
      isDisturbed = false;
    },
  };
}

/** The sends that were neither captured nor made within a gap. */
export function unaccounted(sends, watch) {
  const captured = new Set(watch.messages().map(numberOf));
  const isInGap = ({ from, to }) =>
    watch.gaps().some((gap) => Date.parse(gap.from) <= to && from <= Date.parse(gap.to));
  return sends.filter((send) => !captured.has(send.number) && !isInGap(send));
}

export const numberOf = ({ body }) => Number(body.text ?? Buffer.from(body.base64, 'base64').toString());

/** The messages whose number came before. */
export function repeats(watch) {
  const seen = new Set();
  return watch.messages().filter((message) => seen.size === seen.add(numberOf(message)).size);
}

/** Waits until a number that is sent from now on has been captured. */
export async function capturing(traffic, watch) {
  const sent = traffic.accepted.at(-1)?.number ?? 0;
  await expect.poll(() => watch.messages().some((message) => numberOf(message) > sent + 1), PATIENTLY).toBe(true);
}

/** A way to one of the test's servers that can be cut, and that remembers what was sent along it. */
export async function wireTo(serverUrl: string) {
  const url = new URL(serverUrl);
  const serverPort = Number(url.port);
  const sockets = new Set<Socket>();
  let sent = '';
  const listener = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: '127.0.0.1', port: serverPort, noDelay: true });
    client.on('data', (bytes) => {
      sent += bytes.toString('latin1');
    });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(from);
      from
        .on('error', () => to.destroy())
        .once('close', () => sockets.delete(from))
        .pipe(to);
    }
  });
  const port = await freePort();
  const mend = () => once(listener.listen(port, '127.0.0.1'), 'listening');
  const cut = () => {
    listener.close();
    for (const socket of sockets) socket.destroy();
  };
  await mend();
  onTestFinished(cut);
  return { url: serverUrl.replace(`:${serverPort}`, `:${port}`), sent: () => sent, cut, mend };
}
