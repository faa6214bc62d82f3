import './server/production.ts';
import './vendors/index.ts';
import { setMaxListeners } from 'node:events';
import type { GraphQLSchema } from 'graphql';
import { AuditTrail } from './access/audit.ts';
import { Gatekeeper } from './access/authenticate.ts';
import { RECONCILER, writeToBroker } from './access/broker-writes.ts';
import { assembleBackups } from './backup/assemble.ts';
import type { Config } from './config/config.ts';
import type { Context } from './graphql/context.ts';
import { buildSchema } from './graphql/schema.ts';
import { Ingest } from './ingest/ingest.ts';
import type { Logger } from './model/logger.ts';
import { within } from './model/waiting.ts';
import type { Broker } from './port/broker.ts';
import { Fleet } from './port/fleet.ts';
import type { Meters } from './port/meters.ts';
import { vendorOf, vendors } from './port/registry.ts';
import { Queues } from './queues/queues.ts';
import { Replays } from './queues/replay/replays.ts';
import { Sends } from './queues/sending/sends.ts';
import { Handover } from './reconcile/changes/handover.ts';
import { Routings } from './reconcile/changes/routings.ts';
import { Taps } from './reconcile/changes/taps.ts';
import { ReconcileLoop } from './reconcile/loop.ts';
import { Owned } from './reconcile/owned.ts';
import { BrokerLocks } from './reconcile/placement/broker-locks.ts';
import { Leases } from './reconcile/placement/leases.ts';
import { Placement } from './reconcile/placement/placement.ts';
import { Reconciler } from './reconcile/reconciler.ts';
import { StatusFeed } from './reconcile/status/feed.ts';
import { Metrics } from './server/metrics.ts';
import { startServer } from './server/server.ts';
import { ownSecretKey } from './store/secret-key.ts';
import { openStore } from './store/store.ts';
import { assembleDurables } from './stream/durable/assemble.ts';
import { Feed } from './stream/feed.ts';
import { History } from './stream/history/history.ts';
import { Rates } from './stream/rates.ts';
import { Retention } from './stream/retention.ts';
import { TopicSubscriptions } from './vendors/artemis/inventory/topic-subscriptions.ts';

export interface Gateway {
  /** The address of /graphql. */
  url: string;
  /** Puts other tokens and issuers in force. Streams whose callers lose their grant end. */
  reload(auth: Config['auth']): void;
  stop(): Promise<void>;
}

export const schema: GraphQLSchema = await buildSchema();

const RETENTION_INTERVAL_MS = 1000;
const READINESS_MS = 2000;
const LOG_CHANGED = 'log';

function connectBrokers(config: Config, installationId: string, meters: Meters): Broker[] {
  const options = {
    installationId,
    maxBodyBytes: config.capture.maxBodyBytes,
    idleCountMs: config.reconcileIntervalMs,
  };
  return config.brokers.map((settings) => vendorOf(settings.kind).connect(settings, options, meters));
}

/** Builds the parts and starts them. It needs the store, and no broker. */
export async function startGateway(config: Config, logger: Logger): Promise<Gateway> {
  const store = await openStore(config.store, logger);
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);

  const peers = await store
    .join({ leaseTimeMs: config.leaseTimeMs, brokers: config.brokers.map(({ name }) => name) })
    .catch(async (error: unknown) => {
      await store.close();
      throw error;
    });
  const locks = new BrokerLocks(store.locks, peers, signal);
  const records = store.fencedResources((broker) => locks.gatewayOn(broker));
  const confirm = (gateway: string): Promise<void> => peers.confirm(gateway);
  const meters = new Metrics();
  const gatekeeper = new Gatekeeper(config.auth, logger);
  const audit = new AuditTrail({ records: store.audit, retentionMs: config.audit.retentionMs, logger });
  const fleet = new Fleet(connectBrokers(config, store.installationId, meters));
  const feed = new Feed(store.reader);
  const statusFeed = new StatusFeed(records, peers);
  const wake = (broker: string): void => loop.wake(broker);
  const tellPeers = (tapId: string): void => {
    if (peers.hasCompany) peers.tell(LOG_CHANGED, tapId);
  };
  peers.hear(LOG_CHANGED, (tapId) => feed.notify(tapId));
  const ingest: Ingest = new Ingest({
    fleet,
    writer: store.writer,
    logger,
    signal,
    holderOf: (tapId) => leases.holderOf(tapId),
    writeTo: ({ broker }, node, holder) => {
      const target = { broker, node, actor: RECONCILER, audit, logger: logger.child({ broker }), signal };
      return (step, work) => writeToBroker({ ...target, fence: () => confirm(holder) }, step, work);
    },
    onAppend: (tapId, entries) => {
      feed.appended(tapId, entries);
      tellPeers(tapId);
    },
    onChange: wake,
  });
  const leases = new Leases({ records: store.leases, peers, capture: ingest, logger, signal });
  const placement = new Placement({
    peers,
    locks,
    leases,
    records: store.leases,
    intervalMs: config.reconcileIntervalMs,
  });
  const reconciler = new Reconciler({
    fleet,
    records,
    capture: ingest,
    locks,
    placement,
    confirm,
    audit,
    logger,
    signal,
    onStatus: (resource, isForgotten) => {
      feed.notify(resource.id);
      tellPeers(resource.id);
      statusFeed.publish({ resource, isForgotten });
    },
  });
  const loop = new ReconcileLoop({
    fleet,
    records,
    reconciler,
    placement,
    meters,
    logger,
    intervalMs: config.reconcileIntervalMs,
  });
  const changing = { fleet, records, reconciler, wake };
  const operating = { fleet, audit, logger, signal };
  const history = new History(store);
  const logs = { extent: feed.extent.bind(feed), stretch: history.stretch.bind(history) };
  const services = {
    fleet,
    audit,
    feed,
    statusFeed,
    history,
    queues: new Queues(operating),
    sends: new Sends(operating),
    replays: new Replays({ ...operating, logs, records: store.replays, peers }),
    rates: new Rates(store),
    topicSubscriptions: new TopicSubscriptions({
      fleet,
      audit,
      records: store.unattended,
      logger,
      intervalMs: config.reconcileIntervalMs,
    }),
    reconciler,
    placement,
    owned: new Owned(records),
    taps: new Taps(changing),
    routings: new Routings(changing),
    handover: new Handover(changing),
  };

  const loops: Promise<void>[] = [];
  async function stopParts(): Promise<void> {
    stopping.abort();
    // Closing the brokers' clients ends whatever waits on one; a commit under way is still acknowledged.
    await Promise.all([fleet.close(), gatekeeper.close(), ingest.stop(), ...loops]);
    // Last, since this frees the gateway's leases.
    await store.close();
  }

  try {
    await loop.markStranded();
    const { attachments, durables, backlogs } = await assembleDurables(store, feed, peers, logger);
    const { backups, restores } = await assembleBackups({
      store,
      fleet,
      audit,
      peers,
      formats: vendors.flatMap(({ backupFormat }) => backupFormat ?? []),
      secretKey: config.secretKey ?? (await ownSecretKey(config.store)),
      logger,
      signal,
    });
    loops.push(restores.stopped());
    const server = await startServer<Context>({
      listen: config.listen,
      limits: config.limits,
      schema,
      authenticate: gatekeeper.authenticate,
      createContext: ({ principal }) => ({ ...services, durables, backlogs, backups, restores, principal }),
      backups,
      metrics: () => meters.render({ ingest, store, fleet }),
      isReady: async () => (await within(READINESS_MS, store.isUsable())) === true,
      logger,
    });
    loops.push(
      loop.run(signal),
      leases.run(),
      audit.run(signal),
      history.run(logger, signal),
      services.replays.stopped(),
      attachments.run(RETENTION_INTERVAL_MS, signal),
      services.topicSubscriptions.run(signal),
      new Retention(store).run(RETENTION_INTERVAL_MS, logger, signal),
    );
    logger.info({ installation: store.installationId, gateway: peers.self }, 'started');
    let stopped: Promise<void> | undefined;
    return {
      url: server.url,
      reload: (auth) => gatekeeper.reload(auth),
      stop: () => (stopped ??= server.close().then(stopParts)),
    };
  } catch (error) {
    await stopParts();
    throw error;
  }
}
