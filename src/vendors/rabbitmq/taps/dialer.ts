import { type Channel, type ChannelModel, connect } from 'amqplib';
import { Failure, messageOf } from '../../../model/failure.ts';
import type { BrokerSettings } from '../../../model/settings.ts';
import { within } from '../../../model/waiting.ts';
import { explainConnectionError } from '../../../port/connection.ts';
import { CLIENT_NAME } from '../../../port/eviction.ts';
import { LoginGate } from '../../../port/login-gate.ts';

const HEARTBEAT_SECONDS = 15;
const CLOSE_MS = 2000;

export interface Line {
  model: ChannelModel;
  channel: Channel;
  /** Resolves with why the channel or the connection ended. */
  ended: Promise<Failure>;
  close(): Promise<void>;
}

interface Endpoint {
  amqpUrl: string;
  settings: BrokerSettings;
}

/** The login worked, and the vhost was refused. */
export class VhostRefusal extends Failure {}

/** Opens AMQP connections to one node. Refused credentials are not sent again at once. */
export class Dialer {
  readonly #node: Endpoint;
  readonly #gate = new LoginGate();

  constructor(node: Endpoint) {
    this.#node = node;
  }

  /** The broker gives up a silent connection after two to three heartbeats. */
  async open(vhost: string, heartbeatSeconds = HEARTBEAT_SECONDS): Promise<Line> {
    const socket = new AbortController();
    const model = await this.#connect(vhost, heartbeatSeconds, socket.signal);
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

  async #connect(vhost: string, heartbeat: number, signal: AbortSignal): Promise<ChannelModel> {
    const { amqpUrl, settings } = this.#node;
    const { username, password, tls, requestTimeoutMs } = settings;
    const url = new URL(amqpUrl);
    const target = {
      protocol: url.protocol.slice(0, -1),
      hostname: url.hostname.replace(/^\[|\]$/g, ''),
      port: Number(url.port),
      username,
      password,
      // amqplib decodes it.
      vhost: encodeURIComponent(vhost),
      heartbeat,
    };
    const socket = { signal, timeout: requestTimeoutMs, noDelay: true, ...(tls.ca && { ca: tls.ca }) };
    this.#gate.pass();
    try {
      const model = await connect(target, { ...socket, clientProperties: { connection_name: CLIENT_NAME } });
      this.#gate.accepted();
      return model;
    } catch (error) {
      const user = JSON.stringify(username);
      if (/ACCESS.REFUSED/.test(messageOf(error)))
        throw this.#gate.refused(
          `${amqpUrl} refused the credentials of user ${user}. Check the username and password.`,
        );
      if (!/ConnectionOpenOk|NOT.ALLOWED/.test(messageOf(error))) throw this.failureOf(error);
      throw new VhostRefusal(
        'BROKER_UNAUTHORIZED',
        `${amqpUrl} did not let user ${user} into vhost ${JSON.stringify(vhost)}. Check that it exists, the user's permissions there, and the connection limits.`,
      );
    }
  }
}
