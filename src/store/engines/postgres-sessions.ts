// The driver opens sessions only on a primary, but a primary may be read-only too. A session keeps the default that it
// began under, and the driver keeps the session. So after a refused write, each host is asked until one takes writes,
// and then all sessions start again there. Meanwhile they stay, and can read.
// A pooler takes connections whatever its server is. So only one is used at a time, and a lost connection starts the search too.
import type { Socket } from 'node:net';
import type { Sql } from 'postgres';
import type { Logger } from '../../model/logger.ts';
import { randomId } from '../../model/random-id.ts';
import { pause } from '../../model/waiting.ts';
import { READ_ONLY_TRANSACTION, type StoreError, toStoreError } from './errors.ts';
import { createPool, type PoolLimits } from './postgres-pool.ts';

/** The server's, the system's and the driver's codes for a connection that failed. */
const CONNECTION_FAILURE = /^(08|57P|E[A-Z]|CONNECT)/;
const LOOK_EVERY_MS = 1000;
/** Each host is asked this much before the next, so that of two which take writes the preferred one is found. */
const HEAD_START_MS = 250;

interface Host {
  host: string;
  port: number;
}

function hostsOf({ options: { host, port } }: Sql): Host[] {
  return host.map((name, index) => ({ host: name, port: (port[index] ?? port[0]) as number }));
}

/** In place, since a pool's listening connection shares these arrays. */
function setHosts({ options }: Sql, hosts: readonly Host[]): void {
  options.host.splice(0, Number.POSITIVE_INFINITY, ...hosts.map(({ host }) => host));
  options.port.splice(0, Number.POSITIVE_INFINITY, ...hosts.map(({ port }) => port));
}

/** With an error, so that a socket which is still connecting fails too. */
function cut(socket: Socket): Promise<unknown> {
  socket
    .on('error', () => {})
    .destroy(new Error('The session was ended, to start again on a server that takes writes'));
  return new Promise((resolve) => socket.once('close', resolve));
}

/** All of one gateway's connections to PostgreSQL. It keeps them on a server that takes writes. */
export class Sessions {
  /** Their `application_name`. */
  readonly name = `tapline ${randomId(10)}`;
  readonly main: Sql;
  readonly isPooled: boolean;

  readonly #url: string;
  readonly #limits: PoolLimits;
  readonly #logger: Logger;
  readonly #pools = new Set<Sql>();
  readonly #sockets = new Set<Socket>();
  readonly #closed = new AbortController();
  /** The preferred one first. */
  #hosts: Host[];
  #search: Promise<void> | null = null;
  #isReadOnly = false;

  constructor(url: string, limits: PoolLimits, logger: Logger, isPooled: boolean) {
    this.isPooled = isPooled;
    this.#url = url;
    this.#limits = limits;
    this.#logger = logger;
    this.main = this.#create({});
    this.#hosts = hostsOf(this.main);
    this.#point(this.main);
    this.#pools.add(this.main);
  }

  get isReadOnly(): boolean {
    return this.#isReadOnly;
  }

  /** Without the password. */
  get address(): string {
    const { path, database } = this.main.options;
    return `${path || this.#hosts.map(({ host, port }) => `${host}:${port}`)}/${database}`;
  }

  /** A further pool, which connects at its first use. */
  open(changes: Partial<PoolLimits>): Sql {
    const pool = this.#create(changes);
    this.#point(pool);
    this.#pools.add(pool);
    return pool;
  }

  /** Every failure of a statement passes through here. */
  failed(cause: unknown, statement?: string): StoreError {
    const error = toStoreError(cause, statement);
    this.#isReadOnly ||= error.code === READ_ONLY_TRANSACTION;
    const mayHaveMoved = this.#hasPoolers && CONNECTION_FAILURE.test(error.code ?? '');
    if (this.#isReadOnly || mayHaveMoved) this.#search ??= this.#keepLooking();
    return error;
  }

  /** Call before the first statement. */
  async choosePooler(): Promise<void> {
    if (this.#hasPoolers) await this.moveToWritable(false);
  }

  /** Takes the first host that takes writes. False, with nothing changed, if none does. */
  async moveToWritable(mustRestart = true): Promise<boolean> {
    for (const host of this.#hosts) {
      if (this.#closed.signal.aborted || !(await this.#isWritable(host))) continue;
      await this.#moveTo(host, mustRestart);
      return true;
    }
    return false;
  }

  async close(timeoutSeconds: number): Promise<void> {
    this.#closed.abort();
    await Promise.all([...this.#pools].map((pool) => pool.end({ timeout: timeoutSeconds })));
  }

  get #hasPoolers(): boolean {
    return this.isPooled && this.#hosts.length > 1;
  }

  #point(pool: Sql): void {
    setHosts(pool, this.isPooled ? this.#hosts.slice(0, 1) : this.#hosts);
  }

  #create(changes: Partial<PoolLimits>): Sql {
    const session = this.isPooled ? null : this.name;
    return createPool(this.#url, { ...this.#limits, ...changes }, this.#logger, session, (socket) => {
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
    });
  }

  /** Unless they `mustRestart`, sessions that are on that host stay. */
  async #moveTo(host: Host, mustRestart: boolean): Promise<void> {
    const hosts = this.#hosts;
    this.#hosts = [host, ...hosts.filter((other) => other !== host)];
    for (const pool of this.#pools) this.#point(pool);
    if (mustRestart || host !== hosts[0]) await Promise.all([...this.#sockets].map(cut));
  }

  /** No host waits for another: a pooler whose server is gone may hold a question for longer than a lease. */
  async #keepLooking(): Promise<void> {
    const trouble = this.#isReadOnly ? 'the store is read-only' : 'a connection to the store failed';
    this.#logger.warn({ store: this.address }, `${trouble}; looking for a server that takes writes`);
    const found = new AbortController();
    const signal = AbortSignal.any([this.#closed.signal, found.signal]);
    const host = await Promise.race(
      this.#hosts.map(async (each, rank) => {
        await pause(rank * HEAD_START_MS, signal);
        while (!signal.aborted && !(await this.#isWritable(each))) await pause(LOOK_EVERY_MS, signal);
        return each;
      }),
    );
    found.abort();
    if (this.#closed.signal.aborted) return;
    await this.#moveTo(host, this.#isReadOnly);
    this.#logger.info({ store: this.address }, 'the store takes writes again');
    this.#search = null;
    this.#isReadOnly = false;
  }

  async #isWritable(host: Host): Promise<boolean> {
    const probe = this.open({ connections: 1, silenceMs: this.#limits.connectMs });
    setHosts(probe, [host]);
    try {
      const [row] = await probe`show transaction_read_only`;
      return row?.transaction_read_only === 'off';
    } catch {
      return false;
    } finally {
      this.#pools.delete(probe);
      await probe.end({ timeout: 0 });
    }
  }
}
