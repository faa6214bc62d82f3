import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import WebSocket from 'ws';
import { randomId } from '../src/model/random-id.ts';
import type { Workspace } from '../src/sandbox/workspace.ts';
import { chromiumPath } from '../test/browser/chromium.ts';
import { percentile } from './measure.ts';
import { clock } from './schedule.ts';
import { until } from './until.ts';

export interface Tab {
  /** A command of the DevTools protocol. */
  call<Result>(method: string, params?: object): Promise<Result>;
  evaluate<Result>(expression: string): Promise<Result>;
  close(): Promise<void>;
}

const FLAGS = `--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --window-size=1280,900 --remote-debugging-port=0`.split(/\s+/);

/** Not through Playwright, which has the browser copy every WebSocket frame to it, at more cost than the page's. */
export async function openTab(workspace: Workspace, url: string): Promise<Tab> {
  const profile = `--user-data-dir=${join(workspace.directory, `chromium-${randomId(6)}`)}`;
  const args = [...FLAGS, profile, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []), url];
  const browser = workspace.spawn({ program: chromiumPath(), args });
  const host = await until('Chromium listens', () => /listening on ws:\/\/([^/]+)/.exec(browser.output())?.[1]);
  const page = await until('it has the page', async () => {
    const targets = (await (await fetch(`http://${host}/json`)).json()) as Record<string, string>[];
    return targets.find(({ type }) => type === 'page')?.webSocketDebuggerUrl;
  });
  const socket = new WebSocket(page);
  await once(socket, 'open');
  socket.on('message', (text) => {
    const answer = JSON.parse(String(text));
    socket.emit(`answer ${answer.id}`, answer);
  });

  let calls = 0;
  async function call<Result>(method: string, params: object = {}): Promise<Result> {
    const id = ++calls;
    socket.send(JSON.stringify({ id, method, params }));
    const [{ result, error }] = await once(socket, `answer ${id}`, { signal: AbortSignal.timeout(60_000) });
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
  return {
    call,
    evaluate: async <Result>(expression: string) =>
      (await call<{ result: { value: Result } }>('Runtime.evaluate', { expression, returnByValue: true })).result.value,
    async close() {
      socket.terminate();
      browser.signal('SIGTERM');
      await browser.exited;
    },
  };
}

/** Runs in the page. A long task is one that holds the main thread for over 50 ms. */
const RECORD = `{
  const record = (globalThis.record = { frames: [], longTasks: 0 });
  new PerformanceObserver((list) => (record.longTasks += list.getEntries().length)).observe({ type: 'longtask' });
  const frame = (last) => requestAnimationFrame((now) => (last && record.frames.push(now - last), frame(now)));
  frame();
}`;

/** Starts timing the page's frames, and returns what reads their count and figures. */
export async function recordFrames(page: Tab): Promise<() => Promise<[number, Record<string, number>]>> {
  await page.evaluate(RECORD);
  return async () => {
    const { frames, longTasks } = await page.evaluate<{ frames: number[]; longTasks: number }>('record');
    const [p50, p99] = [percentile(frames, 0.5), percentile(frames, 0.99)];
    return [frames.length, { 'Frame p50 ms': p50, 'Frame p99 ms': p99, 'Long tasks': longTasks }];
  };
}

/** Leads to a local server, and lets each connection's answers through at so many bytes a second. */
export async function pacedProxy(port: number, bytesPerSecond: number): Promise<{ port: number; close(): void }> {
  const server = createServer((client) => {
    const upstream = connect(port, '127.0.0.1');
    for (const socket of [client, upstream]) {
      socket.on('error', () => undefined).on('close', () => client.destroy() && upstream.destroy());
    }
    client.pipe(upstream).pipe(client);
    let paidUntil = 0;
    upstream.on('data', ({ length }) => {
      // A late timer is made up for, but not a long lull.
      paidUntil = Math.max(paidUntil, clock() - 250) + (length * 1000) / bytesPerSecond;
      if (paidUntil <= clock()) return;
      upstream.pause();
      setTimeout(() => upstream.resume(), paidUntil - clock());
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => void server.close() };
}
