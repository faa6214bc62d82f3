import { type Channel, type ChannelModel, connect, credentials } from 'amqplib';
import { Failure, messageOf } from '../../../model/failure.ts';
import { within } from '../../../model/waiting.ts';
import { addressOf, explainConnectionError } from '../../../port/connection.ts';
import { CLIENT_NAME } from '../../../port/eviction.ts';
import { explainFailedConnection } from '../../../port/tls.ts';
import type { RabbitSettings } from '../config.ts';
import { Login, whoIs } from '../login.ts';
import type { AccessTokens } from '../oauth/tokens.ts';

const HEARTBEAT_SECONDS = 15;
const CLOSE_MS = 2000;

const UNKNOWN_SUBJECT =
  'It takes AMQP logins only by certificate. Check that its ssl_cert_login_from gives the name of a user for `tls.certFile`.';

export interface Line {
  model: ChannelModel;
  channel: Channel;
  /** Resolves with why the channel or the connection ended. */
  ended: Promise<Failure>;
  close(): Promise<void>;
}

interface Endpoint {
  amqpUrl: string;
  settings: RabbitSettings;
  tokens?: AccessTokens | undefined;
}

/** The login worked, and the vhost was refused. */
export class VhostRefusal extends Failure {}

/** Opens AMQP connections to one node. Refused credentials are not sent again at once. */
export class Dialer {
  readonly #node: Endpoint;
  readonly #login: Login;

  constructor(node: Endpoint) {
    this.#node = node;
    this.#login = new Login(node.amqpUrl, node.settings, node.tokens);
  }

  /** The broker gives up a silent connection after two to three heartbeats. */
  async open(vhost: string, heartbeatSeconds = HEARTBEAT_SECONDS): Promise<Line> {
    const socket = new AbortController();
    const token = await this.#login.begin();
    const model = await this.#connect(vhost, heartbeatSeconds, token, socket.signal);
    // It fails only when the connection is ending, which `ended` tells.
    if (token) this.#passTokensOn(model, token).catch(() => {});
    let end: (error?: unknown) => void = () => {};
    const ended = new Promise<Failure>((resolve) => {
      end = (error) => resolve(this.failureOf(error ?? 'the connection was closed'));
    });
    model.on('error', end).on('close', end);
    let channel: Channel | undefined;
    const close = async (): Promise<void> => {
      // The channel goes first, so that the broker has taken its last acknowledgements.
      const politely = async (): Promise<void> => {
        await channel?.close().catch(() => {});
        await model.close().catch(() => {});
      };
      await within(CLOSE_MS, politely());
      socket.abort();
    };
    try {
      channel = await model.createChannel();
      channel.on('error', end);
      return { model, channel, ended, close };
    } catch (error) {
      await close();
      throw this.failureOf(error);
    }
  }

  async using<Result>(vhost: string, work: (line: Line) => Promise<Result>): Promise<Result> {
    const line = await this.open(vhost);
    try {
      return await work(line);
    } catch (error) {
      throw this.failureOf(error);
    } finally {
      await line.close();
    }
  }

  failureOf(cause: unknown): Failure {
    if (cause instanceof Failure) return cause;
    const { amqpUrl } = this.#node;
    const why = explainConnectionError(cause);
    if (/in exclusive use/.test(why))
      return new Failure('REFUSED', "The tap's queue has another consumer. Capture goes on when it has left.", {
        cause,
      });
    if (/ACCESS.REFUSED/.test(why))
      return new Failure('BROKER_UNAUTHORIZED', `${amqpUrl} refused Tapline's broker user: ${why}.`, { cause });
    if (/RESOURCE.LOCKED|PRECONDITION.FAILED/.test(why))
      return new Failure('REFUSED', `${amqpUrl} refused: ${why}.`, { cause });
    return new Failure('BROKER_UNREACHABLE', `Cannot read from ${amqpUrl}: ${why}.`, { cause });
  }

  /** Once a connection's token has expired, the broker refuses it whatever needs a permission. */
  async #passTokensOn(model: ChannelModel, first: string): Promise<void> {
    const closed = new AbortController();
    model.once('close', () => closed.abort());
    for await (const token of this.#node.tokens?.after(first, closed.signal) ?? []) {
      await model.updateSecret(Buffer.from(token), 'token renewed');
    }
  }

  async #connect(
    vhost: string,
    heartbeat: number,
    token: string | undefined,
    signal: AbortSignal,
  ): Promise<ChannelModel> {
    const { amqpUrl, settings } = this.#node;
    const { username, password, tls, requestTimeoutMs } = settings;
    const url = new URL(amqpUrl);
    const { host: hostname, port } = addressOf(url);
    // amqplib decodes the vhost.
    const target = { protocol: url.protocol.slice(0, -1), hostname, port, vhost: encodeURIComponent(vhost), heartbeat };
    const socket = { signal, timeout: requestTimeoutMs, noDelay: true, ...tls };
    const options = { ...socket, clientProperties: { connection_name: CLIENT_NAME } };
    let isByCertificate = false;
    try {
      const plain = credentials.plain(username, token ?? password);
      const model = await connect(target, { ...options, credentials: plain }).catch((error: unknown) => {
        isByCertificate =
          url.protocol === 'amqps:' && tls.cert !== undefined && /SASL mechanism/.test(messageOf(error));
        if (!isByCertificate) throw error;
        return connect(target, { ...options, credentials: credentials.external() });
      });
      this.#login.accepted();
      return model;
    } catch (cause) {
      if (/ACCESS.REFUSED/.test(messageOf(cause)))
        throw isByCertificate ? this.#login.refused(undefined, UNKNOWN_SUBJECT) : this.#login.refused(token);
      if (/ConnectionOpenOk|NOT.ALLOWED/.test(messageOf(cause))) {
        throw new VhostRefusal(
          'BROKER_UNAUTHORIZED',
          `${amqpUrl} did not let ${whoIs(settings)} into vhost ${JSON.stringify(vhost)}. Check that it exists, the ${token ? "token's scopes" : "user's permissions"} there, and the connection limits.`,
        );
      }
      const why = await explainFailedConnection(cause, url, settings);
      throw new Failure('BROKER_UNREACHABLE', `Cannot read from ${amqpUrl}: ${why}.`, { cause });
    }
  }
}
