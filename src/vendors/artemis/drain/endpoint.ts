import { connect as connectPlain, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import rhea, { type AmqpError, type Connection, type ConnectionOptions, type EventContext } from 'rhea';
import { Failure } from '../../../model/failure.ts';
import { randomId } from '../../../model/random-id.ts';
import { within } from '../../../model/waiting.ts';
import { explainConnectionError } from '../../../port/connection.ts';
import { CLIENT_NAME } from '../../../port/eviction.ts';
import { LoginGate } from '../../../port/login-gate.ts';
import type { ArtemisSettings } from '../config.ts';
import { MAX_CREDIT } from './credit.ts';

/** rhea gives a silent connection up after twice this. */
const IDLE_TIMEOUT_MS = 5000;
const GOODBYE_MS = 1000;
const LARGE_CHUNK_BYTES = 32 * 1024;

export interface AmqpConnection {
  rhea: Connection;
  /** Resolves with the cause once the connection is of no more use. */
  ended: Promise<Failure>;
  throttle(isOn: boolean): void;
  /** Says goodbye first, since the broker drops acknowledgements that arrive with the end of the socket. */
  close(): Promise<void>;
}

/**
 * Node reads up to 2 MiB from a socket before it looks at any other, and decoding that many copies would keep queries
 * waiting. So it yields after a large chunk. Returns what stops and resumes reading altogether.
 */
function yieldBetweenChunks(socket: Socket): (isThrottled: boolean) => void {
  let isThrottled = false;
  socket.on('data', ({ length }) => {
    if (length < LARGE_CHUNK_BYTES) return;
    socket.pause();
    setImmediate(() => isThrottled || socket.resume());
  });
  return (isOn) => {
    isThrottled = isOn;
    if (isOn) socket.pause();
    else socket.resume();
  };
}

/** One node's AMQP address. It never reconnects by itself: a drain has to count its losses first. */
export class AmqpEndpoint {
  readonly #url: URL;
  readonly #settings: ArtemisSettings;
  readonly #gate = new LoginGate();

  constructor(url: string, settings: ArtemisSettings) {
    this.#url = new URL(url);
    this.#settings = settings;
  }

  async probe(): Promise<void> {
    await (await this.connect()).close();
  }

  async connect(): Promise<AmqpConnection> {
    this.#gate.pass();
    let socket: Socket | undefined;
    const connection = rhea.create_container().connect(this.#options((made) => (socket = made)));
    const ended = new Promise<Failure>((resolve) => {
      const fail = (error: unknown): void => resolve(this.#classify(error));
      for (const event of ['connection_close', 'disconnected']) {
        connection.on(event, (context: EventContext) => fail(context.error));
      }
      connection.on('session_close', (context: EventContext) => fail(context.session?.error));
      connection.on('protocol_error', () => fail(new Error('it does not speak AMQP 1.0')));
      connection.on('error', fail);
      socket?.on('close', () => fail(undefined));
    });
    const close = async (): Promise<void> => {
      if (connection.is_open()) {
        connection.close();
        await within(GOODBYE_MS, ended);
      }
      // With an error, so that rhea hears of it and clears its timers.
      socket?.destroy(new Error('closed'));
    };
    const opened = new Promise<null>((resolve) => connection.once('connection_open', () => resolve(null)));
    const failure = await this.handshake(Promise.race([opened, ended]));
    if (failure) {
      await close();
      throw failure;
    }
    this.#gate.accepted();
    return { rhea: connection, ended, throttle: yieldBetweenChunks(socket as Socket), close };
  }

  /** The outcome of a handshake, or a failure once the deadline has passed. */
  async handshake(answer: Promise<Failure | null>): Promise<Failure | null> {
    const { requestTimeoutMs } = this.#settings;
    const outcome = await within(requestTimeoutMs, answer);
    return outcome === undefined ? this.#classify(new Error(`no answer within ${requestTimeoutMs} ms`)) : outcome;
  }

  #options(onSocket: (socket: Socket) => Socket): ConnectionOptions {
    const { username, password, tls } = this.#settings;
    const isSecure = this.#url.protocol === 'amqps:';
    const host = this.#url.hostname.replace(/^\[|\]$/g, '');
    const port = Number(this.#url.port) || (isSecure ? 5671 : 5672);
    const secure = { host, port, ...(isIP(host) ? {} : { servername: host }), ...tls };
    const connect = (_port: number, _host: string, _options: unknown, onConnect: () => void): Socket =>
      onSocket(isSecure ? connectTls(secure, onConnect) : connectPlain(port, host, onConnect));
    return {
      host,
      port,
      username,
      password,
      container_id: `${CLIENT_NAME}:${randomId(16)}`,
      reconnect: false,
      idle_time_out: IDLE_TIMEOUT_MS,
      tcp_no_delay: true,
      // The session's window, in frames.
      session_buffer_size: MAX_CREDIT * 4,
      connection_details: () => ({ host, port, connect }),
    } as ConnectionOptions;
  }

  #classify(error: unknown): Failure {
    const { condition, description } = (error ?? {}) as AmqpError;
    if (condition === 'amqp:unauthorized-access') {
      return this.#gate.refused(
        `${this.#url.href} refused the credentials of user ${JSON.stringify(this.#settings.username)}. Check the username and password.`,
      );
    }
    const why = description ?? (error ? explainConnectionError(error) : 'the connection was closed');
    return new Failure('BROKER_UNREACHABLE', `Cannot reach ${this.#url.href}: ${why}.`, { cause: error });
  }
}
