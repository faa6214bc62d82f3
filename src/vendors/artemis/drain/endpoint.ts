import { connect as connectPlain, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import rhea, { type AmqpError, type Connection, type ConnectionOptions, type EventContext } from 'rhea';
import { Failure } from '../../../model/failure.ts';
import { randomId } from '../../../model/random-id.ts';
import { within } from '../../../model/waiting.ts';
import { addressOf, explainConnectionError } from '../../../port/connection.ts';
import { CLIENT_NAME } from '../../../port/eviction.ts';
import { LoginGate } from '../../../port/login-gate.ts';
import { explainFailedConnection, tlsOptions } from '../../../port/tls.ts';
import { type ArtemisSettings, CERTIFICATE_LOGIN_FIX } from '../config.ts';
import { MAX_CREDIT } from './credit.ts';

/** rhea gives a silent connection up after twice this. */
const IDLE_TIMEOUT_MS = 5000;
const GOODBYE_MS = 1000;
const LARGE_CHUNK_BYTES = 32 * 1024;

const EITHER_LOGIN_FIX =
  "Check the username and password. If the acceptor takes SASL EXTERNAL, the broker's login.config must know the subject of `tls.certFile`.";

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
    const { rhea: connection, ended, close } = await this.connect();
    // After SASL EXTERNAL, the broker looks for the user only when a session begins.
    const begun = new Promise<null>((resolve) => connection.once('session_open', () => resolve(null)));
    connection.create_session().begin();
    const failure = await this.handshake(Promise.race([begun, ended]));
    await close();
    if (failure) throw failure;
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
      if (failure.code !== 'BROKER_UNREACHABLE' || (failure.cause as AmqpError | undefined)?.description) throw failure;
      throw this.#unreachable(await explainFailedConnection(failure.cause, this.#url, this.#settings), failure.cause);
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
    const { tls } = this.#settings;
    const isSecure = this.#url.protocol === 'amqps:';
    const { host, port } = addressOf(this.#url);
    const connect = (_port: number, _host: string, _options: unknown, onConnect: () => void): Socket =>
      onSocket(isSecure ? connectTls(tlsOptions(this.#url, tls), onConnect) : connectPlain(port, host, onConnect));
    return {
      host,
      port,
      sasl_mechanisms: this.#mechanisms(isSecure),
      container_id: `${CLIENT_NAME}:${randomId(16)}`,
      reconnect: false,
      idle_time_out: IDLE_TIMEOUT_MS,
      tcp_no_delay: true,
      // The session's window, in frames.
      session_buffer_size: MAX_CREDIT * 4,
      connection_details: () => ({ host, port, connect }),
    } as ConnectionOptions;
  }

  /** The acceptor's `saslMechanisms` choose among them. A broker that knows users by certificate needs no more than ANONYMOUS. */
  #mechanisms(isSecure: boolean): unknown {
    const { username, password, tls } = this.#settings;
    const mechanisms = rhea.sasl.client_mechanisms();
    if (password) mechanisms.enable_plain(username, password);
    else mechanisms.enable_anonymous(username);
    if (isSecure && tls.cert) mechanisms.enable_external();
    return mechanisms;
  }

  #classify(error: unknown): Failure {
    const { condition, description } = (error ?? {}) as AmqpError;
    if (condition === 'amqp:unauthorized-access') {
      const { username, password, tls } = this.#settings;
      const offered = /^No suitable mechanism; server supports (.*)/.exec(description ?? '')?.[1];
      if (offered) return this.#unreachable(`it takes logins only by SASL ${offered}`, error);
      const problem = `${this.#url.href} refused the credentials of user ${JSON.stringify(username)}.`;
      if (!tls.cert) return this.#gate.refused(`${problem} Check the username and password.`);
      return this.#gate.refused(problem, password ? EITHER_LOGIN_FIX : CERTIFICATE_LOGIN_FIX);
    }
    const cause = error ?? new Error('the connection was closed');
    return this.#unreachable(description ?? explainConnectionError(cause), cause);
  }

  #unreachable(why: string, cause: unknown): Failure {
    return new Failure('BROKER_UNREACHABLE', `Cannot reach ${this.#url.href}: ${why}.`, { cause });
  }
}
