import { setTimeout as delay } from 'node:timers/promises';
import { createClient } from 'graphql-ws';
import { onTestFinished } from 'vitest';
import WebSocket from 'ws';
import type { Log } from '../../checker/record.ts';
import { CONTRACT } from '../../support/contract.ts';
import type { GatewayProcess } from './gateway.ts';

const COPY = 'cursor capturedAt possibleDuplicate body { text }';
const GAP = 'cursor reason accuracy missed from to';
const DURABLE = `subscription ($tap: String!) {
  durableMessages(tap: $tap, name: "checker", start: OLDEST) { cursor messages { ${COPY} } gaps { ${GAP} } }
}`;
const HISTORY = `query ($tap: String!, $after: String) {
  tap(name: $tap) {
    messages(first: 500, after: $after) { nodes { ${COPY} } gaps { ${GAP} } pageInfo { hasNextPage endCursor } }
  }
}`;

const PONG_MS = 2000;

type OnProblem = (what: string, code?: string) => void;

const copyFrom = ({ body, capturedAt, ...rest }) => ({
  ...rest,
  number: Number(body.text),
  capturedAt: Date.parse(capturedAt),
});
const gapFrom = ({ from, to, missed, ...rest }) => ({
  ...rest,
  from: Date.parse(from),
  to: Date.parse(to),
  missed: missed === null ? null : Number(missed),
});

export async function historyOf(gateway: GatewayProcess, tap: string): Promise<Log> {
  const log = { copies: [], gaps: [] };
  for (let page = { hasNextPage: true, endCursor: null }; page.hasNextPage; ) {
    const { messages } = (await gateway.data(HISTORY, { tap, after: page.endCursor })).tap;
    log.copies.push(...messages.nodes.map(copyFrom));
    log.gaps.push(...messages.gaps.map(gapFrom));
    page = messages.pageInfo;
  }
  return log;
}

/** A durable subscription through the stock client, which goes to the next living gateway when its own fails. */
export function startReader(tap: string, gateways: GatewayProcess[], onProblem: OnProblem): Log {
  const log = { copies: [], gaps: [] };
  const seen = new Map<string, string>();
  let attempt = tap.length;
  let isOver = false;
  let unacknowledged: string | null = null;
  let silence: NodeJS.Timeout;

  const client = createClient({
    url() {
      const serving = gateways.filter(({ isServing }) => isServing);
      return (serving[attempt++ % serving.length] ?? gateways[0]).url.replace('http', 'ws');
    },
    webSocketImpl: class extends WebSocket {
      constructor(url, protocol) {
        super(url, protocol, { handshakeTimeout: PONG_MS });
      }
    },
    retryAttempts: Number.POSITIVE_INFINITY,
    retryWait: () => delay(200),
    shouldRetry: () => !isOver,
    keepAlive: 500,
    on: {
      opened: awaitAnswer,
      ping: (isReceived) => isReceived || awaitAnswer(),
      // Only these: the next ping waits for a pong, so a batch that overtook one would end the watch.
      connected: () => clearTimeout(silence),
      pong: (isReceived) => isReceived && clearTimeout(silence),
      closed: () => clearTimeout(silence),
    },
  });

  function awaitAnswer() {
    clearTimeout(silence);
    silence = setTimeout(() => client.terminate(), PONG_MS);
  }

  /** Delivery is at least once, and a repeat is known by its cursor. */
  function keep(entries, entry) {
    const [before, now] = [seen.get(entry.cursor), JSON.stringify(entry)];
    if (!before) entries.push(entry);
    else if (before !== now) onProblem(`${tap}: one cursor gave ${before}, then ${now}`);
    seen.set(entry.cursor, now);
  }

  function note(errors) {
    for (const error of Array.isArray(errors) ? errors : []) {
      onProblem(`${tap}: ${JSON.stringify(error)}`, error.extensions?.code ?? error.code);
    }
  }

  async function read() {
    for await (const { data, errors } of client.iterate({ query: DURABLE, variables: { tap } })) {
      if (errors) return note(errors);
      const { cursor, messages, gaps } = data.durableMessages;
      for (const gap of gaps) keep(log.gaps, gapFrom(gap));
      for (const message of messages) keep(log.copies, copyFrom(message));
      unacknowledged = cursor;
    }
    if (!isOver) onProblem(`${tap}: the stream ended without an error`);
  }

  async function acknowledge() {
    if (!unacknowledged) return;
    const variables = { input: { tap, name: 'checker', through: unacknowledged } };
    unacknowledged = null;
    for await (const { data, errors } of client.iterate({ query: CONTRACT.Acknowledge, variables })) {
      note(errors ?? (data.acknowledge.code ? [data.acknowledge] : []));
    }
  }

  for (const work of [read, acknowledge]) {
    void (async () => {
      for (; !isOver; await delay(500)) await work().catch(note);
    })();
  }
  onTestFinished(() => {
    isOver = true;
    Promise.resolve(client.dispose()).catch(() => undefined);
  });
  return log;
}
