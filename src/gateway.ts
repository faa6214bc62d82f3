import './vendors/index.ts';
import { setMaxListeners } from 'node:events';
import type { GraphQLSchema } from 'graphql';
import { AuditTrail } from './access/audit.ts';
import { Authenticator } from './access/authenticate.ts';
import { onBrokers } from './access/grant.ts';
import { assembleBackups } from './backup/assemble.ts';
import type { Config } from './config/config.ts';
import type { Context } from './graphql/context.ts';
import { buildSchema, vendorServices } from './graphql/schema.ts';
import { Ingest } from './ingest/ingest.ts';
import { Jobs } from './jobs/jobs.ts';
import type { Logger } from './model/logger.ts';
import { closing, type Part } from './model/part.ts';
import { within } from './model/waiting.ts';
import { Fleet } from './port/fleet.ts';
import { vendorOf, vendors } from './port/registry.ts';
import { QueueJobs } from './queues/jobs/queue-jobs.ts';
import { Queues } from './queues/queues.ts';
import { QueueLocks } from './queues/reading/locks.ts';
import { Looks } from './queues/reading/looks.ts';
import { Replays } from './queues/replay/replays.ts';
import { Sends } from './queues/sending/sends.ts';
import { assembleControl, type Control } from './reconcile/assemble.ts';
import { BrokerWatch } from './server/metrics/broker-watch.ts';
import { Metrics } from './server/metrics.ts';
import type { ServerOptions } from './server/routes.ts';
import { startServer } from './server/server.ts';
import { ownSecretKey } from './store/secret-key.ts';
import { openStore } from './store/store.ts';
import { assembleStream } from './stream/assemble.ts';
import type { ViewContext } from './views/graphql/builder.ts';
import { compileViews } from './views/graphql/schema.ts';
import { Views } from './views/views.ts';

interface Running {
  /** Puts other tokens, issuers and views in force, or throws and changes nothing. Streams and jobs that lose their grant end. */
  reload(config: Pick<Config, 'auth' | 'views'>): void;
  stop(): Promise<void>;
}

export interface Gateway extends Running {
  /** The address of /graphql. */
  url: string;
}

export const schema: GraphQLSchema = await buildSchema();

const READINESS_MS = 2000;
/** How long a stop waits for the broker to confirm a job's last write. */
const JOBS_GRACE_MS = 2000;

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

type Stages = Record<'base' | 'work' | 'background' | 'front', Stage>;

/**
 * Builds the parts, in stages: the store, whose closing frees the gateway's leases; the work; the jobs; and the server.
 * The work is one stage, because closing the brokers' clients is what ends a wait on one.
 */
async function assemble(
  config: Config,
  logger: Logger,
  { base, work, background }: Stages,
  giveUp?: AbortSignal,
): Promise<Pick<Running, 'reload'> & { server: ServerOptions }> {
  const { signal } = work;
  const { reconcileIntervalMs: intervalMs, leaseTimeMs } = config;

  const compiled = compileViews(config.views);
  const store = await openStore(config.store, logger, giveUp);
  base.add(closing(() => store.close()));
  const { installationId } = store;
  const peers = await store.join({ leaseTimeMs, brokers: config.brokers.map(({ name }) => name) });

  const meters = new Metrics();
  const options = { installationId, maxBodyBytes: config.capture.maxBodyBytes, idleCountMs: intervalMs };
  const fleet = new Fleet(config.brokers.map((each) => vendorOf(each.kind).connect(each, options, meters)));
  work.add(closing(() => fleet.close()));
  const auth = onBrokers(config.auth, fleet.brokers);
  const authenticator = new Authenticator(auth, logger);
  const audit = work.add(new AuditTrail({ records: store.audit, retentionMs: config.audit.retentionMs, logger }));
  const core = { store, peers, fleet, audit, intervalMs, logger, signal };

  const stream = work.add(await assembleStream(store, peers, logger));
  const ingest = work.add(
    new Ingest({
      ...core,
      ...config.capture,
      writer: store.writer,
      holderOf: (tapId) => control.leases.holderOf(tapId),
      onAppend: stream.notify,
      onChange: (broker) => control.loop.wake(broker),
    }),
  );
  const control: Control = assembleControl({ ...core, meters, capture: ingest, onStatus: stream.notify });
  work.add(control.leases);
  await work.add(control.loop).markUnconfigured();

  const jobs = background.add(new Jobs(core, auth));
  const { backups, restores, schedulers } = assembleBackups({
    ...core,
    jobs,
    settings: new Map(config.brokers.map(({ name, backups }) => [name, backups])),
    formats: vendors.flatMap(({ backupFormat }) => backupFormat ?? []),
    secretKey: config.secretKey ?? (await ownSecretKey(config.store)),
  });
  for (const scheduler of schedulers) work.add(scheduler);
  const { feed, history } = stream.services;
  const logs = { extent: feed.extent.bind(feed), stretch: history.stretch.bind(history) };
  const replays = new Replays({ fleet, jobs, logs, records: store.replays });
  const reading = { ...core, jobs, locks: new QueueLocks({ ...core, records: store.locks }), records: store.queueJobs };
  const queueJobs = work.add(new QueueJobs(reading));
  const ofVendors = await vendorServices(core);
  for (const part of Object.values(ofVendors)) work.add(part);
  const services = {
    ...{ fleet, audit, backups, restores, replays, queues: new Queues(core), sends: new Sends(core) },
    ...{ looks: new Looks(reading), queueJobs },
    ...stream.services,
    ...control.services,
    ...ofVendors,
  };

  const views = work.add(new Views({ store, feed, history, logger }, compiled));

  const watches = config.brokers.map((each) => new BrokerWatch(each, core));
  const server: ServerOptions = {
    listen: config.listen,
    limits: config.limits,
    authenticate: authenticator.authenticate,
    issuers: authenticator.issuers,
    operators: { schema: () => schema, createContext: (caller): Context => ({ ...services, ...caller }) },
    views: {
      schema: () => views.schema,
      createContext: (caller): ViewContext => ({ sources: views.sources, audit, ...caller }),
      document: views.document,
    },
    backups,
    metrics: () => meters.render({ ingest, store, watches, views, backups }),
    isReady: async () => (await within(READINESS_MS, store.isUsable())) === true,
    logger,
  };
  logger.info({ installation: installationId, gateway: peers.self }, 'started');
  function reload({ auth: given, views: settings }: Parameters<Running['reload']>[0]): void {
    const next = compileViews(settings);
    const grants = onBrokers(given, fleet.brokers);
    authenticator.reload(grants);
    jobs.reload(grants);
    views.reload(next);
  }
  return { server, reload };
}

/** Starts the stages in order; they stop in reverse. It needs the store, and no broker. `giveUp` ends a long upgrade. */
export async function startBehind<Front extends Part>(
  serve: (options: ServerOptions) => Front | Promise<Front>,
  config: Config,
  logger: Logger,
  giveUp?: AbortSignal,
): Promise<Omit<Front, 'run'> & Running> {
  const stages = { base: new Stage(), work: new Stage(), background: new Stage(), front: new Stage() };
  async function stop(): Promise<void> {
    const { base, work, background, front } = stages;
    await front.stop();
    await within(JOBS_GRACE_MS, background.stop());
    await Promise.all([work.stop(), background.stop()]);
    await base.stop();
  }
  try {
    const { server, reload } = await assemble(config, logger, stages, giveUp);
    const { run: _, ...front } = stages.front.add(await serve(server));
    for (const stage of Object.values(stages)) void stage.start();
    return { ...front, reload, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** With a server of its own. */
export function startGateway(config: Config, logger: Logger, giveUp?: AbortSignal): Promise<Gateway> {
  return startBehind(startServer, config, logger, giveUp);
}
