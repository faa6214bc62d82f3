import './server/production.ts';
import './vendors/index.ts';
import { setMaxListeners } from 'node:events';
import type { GraphQLSchema } from 'graphql';
import { AuditTrail } from './access/audit.ts';
import { Gatekeeper } from './access/authenticate.ts';
import { assembleBackups } from './backup/assemble.ts';
import type { Config } from './config/config.ts';
import type { Context } from './graphql/context.ts';
import { buildSchema } from './graphql/schema.ts';
import { Ingest } from './ingest/ingest.ts';
import type { Logger } from './model/logger.ts';
import { closing, type Part } from './model/part.ts';
import { within } from './model/waiting.ts';
import { Fleet } from './port/fleet.ts';
import { vendorOf, vendors } from './port/registry.ts';
import { Queues } from './queues/queues.ts';
import { Replays } from './queues/replay/replays.ts';
import { Sends } from './queues/sending/sends.ts';
import { assembleControl, type Control } from './reconcile/assemble.ts';
import { Metrics } from './server/metrics.ts';
import { startServer } from './server/server.ts';
import { ownSecretKey } from './store/secret-key.ts';
import { openStore } from './store/store.ts';
import { assembleStream } from './stream/assemble.ts';
import { TopicSubscriptions } from './vendors/artemis/inventory/topic-subscriptions.ts';

export interface Gateway {
  /** The address of /graphql. */
  url: string;
  /** Puts other tokens and issuers in force. Streams whose callers lose their grant end. */
  reload(auth: Config['auth']): void;
  stop(): Promise<void>;
}

export const schema: GraphQLSchema = await buildSchema();

const READINESS_MS = 2000;

/** Parts that start and stop together. */
class Stage {
  readonly #stop = new AbortController();
  readonly signal = this.#stop.signal;
  readonly #parts: Part[] = [];
  #running: Promise<unknown> | undefined;

  constructor() {
    setMaxListeners(0, this.signal);
  }

  add<Added extends Part>(part: Added): Added {
    this.#parts.push(part);
    return part;
  }

  start(): Promise<unknown> {
    this.#running ??= Promise.all(this.#parts.map((part) => part.run(this.signal)));
    return this.#running;
  }

  /** Parts that never started still wind down. */
  async stop(): Promise<void> {
    this.#stop.abort();
    await this.start();
  }
}

/**
 * Builds the parts, in three stages: the store, whose closing frees the gateway's leases; the work; and the server.
 * The work is one stage, because closing the brokers' clients is what ends a wait on one.
 */
async function assemble(
  config: Config,
  logger: Logger,
  [base, work, front]: readonly [Stage, Stage, Stage],
): Promise<Omit<Gateway, 'stop'>> {
  const { signal } = work;
  const { reconcileIntervalMs: intervalMs, leaseTimeMs } = config;

  const store = await openStore(config.store, logger);
  base.add(closing(() => store.close()));
  const { installationId } = store;
  const peers = await store.join({ leaseTimeMs, brokers: config.brokers.map(({ name }) => name) });

  const meters = new Metrics();
  const options = { installationId, maxBodyBytes: config.capture.maxBodyBytes, idleCountMs: intervalMs };
  const fleet = new Fleet(config.brokers.map((each) => vendorOf(each.kind).connect(each, options, meters)));
  work.add(closing(() => fleet.close()));
  const gatekeeper = new Gatekeeper(config.auth, logger);
  work.add(closing(() => gatekeeper.close()));
  const audit = work.add(new AuditTrail({ records: store.audit, retentionMs: config.audit.retentionMs, logger }));
  const core = { store, peers, fleet, audit, intervalMs, logger, signal };

  const stream = work.add(await assembleStream(store, peers, logger));
  const ingest = work.add(
    new Ingest({
      ...core,
      writer: store.writer,
      holderOf: (tapId) => control.leases.holderOf(tapId),
      onAppend: stream.notify,
      onChange: (broker) => control.loop.wake(broker),
    }),
  );
  const control: Control = assembleControl({ ...core, meters, capture: ingest, onStatus: stream.notify });
  work.add(control.leases);
  await work.add(control.loop).markStranded();

  const { backups, restores } = await assembleBackups({
    ...core,
    formats: vendors.flatMap(({ backupFormat }) => backupFormat ?? []),
    secretKey: config.secretKey ?? (await ownSecretKey(config.store)),
  });
  work.add({ run: () => restores.stopped() });
  const { feed, history } = stream.services;
  const logs = { extent: feed.extent.bind(feed), stretch: history.stretch.bind(history) };
  const replays = new Replays({ ...core, logs, records: store.replays });
  work.add({ run: () => replays.stopped() });
  const services = {
    ...{ fleet, audit, backups, restores, replays, queues: new Queues(core), sends: new Sends(core) },
    ...stream.services,
    ...control.services,
    topicSubscriptions: work.add(new TopicSubscriptions({ ...core, records: store.unattended })),
  };

  const server = await startServer<Context>({
    listen: config.listen,
    limits: config.limits,
    schema,
    authenticate: gatekeeper.authenticate,
    createContext: ({ principal }) => ({ ...services, principal }),
    backups,
    metrics: () => meters.render({ ingest, store, fleet }),
    isReady: async () => (await within(READINESS_MS, store.isUsable())) === true,
    logger,
  });
  front.add(closing(() => server.close()));
  logger.info({ installation: installationId, gateway: peers.self }, 'started');
  return { url: server.url, reload: (auth) => gatekeeper.reload(auth) };
}

/** Starts the stages in order; they stop in reverse. It needs the store, and no broker. */
export async function startGateway(config: Config, logger: Logger): Promise<Gateway> {
  const stages = [new Stage(), new Stage(), new Stage()] as const;
  async function stop(): Promise<void> {
    for (const stage of stages.toReversed()) await stage.stop();
  }
  try {
    const gateway = await assemble(config, logger, stages);
    for (const stage of stages) void stage.start();
    return { ...gateway, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
