import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Backups } from '../backup/backups.ts';
import type { Ingest } from '../ingest/ingest.ts';
import { decodedCount } from '../message/decode/decoded.ts';
import { within } from '../model/waiting.ts';
import type { CallMeter, Meters } from '../port/meters.ts';
import type { StoreFigures, TapFigures } from '../store/figures.ts';
import type { Store } from '../store/store.ts';
import type { Views } from '../views/views.ts';
import { brokerSeries, type Sample } from './metrics/broker-series.ts';
import type { BrokerWatch } from './metrics/broker-watch.ts';

interface Sources {
  ingest: Pick<Ingest, 'consumers'>;
  store: Pick<Store, 'installationId' | 'figures'>;
  watches: readonly BrokerWatch[];
  views: Pick<Views, 'sources'>;
  backups: Pick<Backups, 'statuses'>;
}

/** Under Prometheus's default timeout, so that a store which hangs shows as down and not as a failed scrape. */
const STORE_TIMEOUT_MS = 5000;
const SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30];

const TAP_METRICS: [name: string, figure: Exclude<keyof TapFigures, 'broker' | 'tap'>, help: string][] = [
  ['captured_messages_total', 'capturedMessages', 'Messages stored since the tap was made.'],
  ['captured_bytes_total', 'capturedBytes', 'Bytes stored since the tap was made.'],
  ['gaps_total', 'gaps', 'Gaps recorded since the tap was made.'],
  ['stored_messages', 'storedMessages', 'Messages that retention has not yet taken.'],
  ['stored_bytes', 'storedBytes', 'Bytes that retention has not yet taken.'],
  ['durable_subscriptions', 'subscriptions', 'Durable subscriptions of the tap.'],
  [
    'largest_backlog_messages',
    'largestBacklog',
    'Messages that the slowest durable subscription has not acknowledged.',
  ],
];

let ofProcess: Registry | undefined;

/** Its collectors keep timers that cannot be stopped, so there is one for the process, made by the first scrape. */
function processRegistry(): Registry {
  if (!ofProcess) {
    ofProcess = new Registry();
    collectDefaultMetrics({ register: ofProcess });
  }
  return ofProcess;
}

/** Figures that are read afresh for each scrape, so that a series ends with its tap. */
class Snapshot {
  readonly registry = new Registry();

  add(name: string, help: string, samples: Sample[]): void {
    const [first] = samples;
    // An unlabelled metric with no sample would read as zero.
    if (!first) return;
    const options = { name: `tapline_${name}`, help, labelNames: Object.keys(first[0]), registers: [this.registry] };
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    for (const [labels, value] of samples) metric.inc(labels, value);
  }

  addStore(figures: StoreFigures | null, readable: readonly string[]): void {
    this.add('store_up', 'Whether the store answered this scrape.', [[{}, Number(figures !== null)]]);
    if (!figures) return;
    this.add('store_size_bytes', "The size of Tapline's tables and indexes.", [[{}, figures.sizeBytes]]);
    const states = figures.resources.map(({ count, ...labels }): Sample => [labels, count]);
    this.add('resources', 'What Tapline owns, by state.', states);
    this.add(
      'drifted_resources',
      'What Tapline owns, and last saw to differ from its spec.',
      figures.drift
        .filter(({ broker }) => readable.includes(broker))
        .map(({ broker, kind, drifted }) => [{ broker, kind }, drifted]),
    );
    this.add(
      'last_repair_timestamp_seconds',
      'When drift was last put right.',
      figures.drift.flatMap(({ broker, kind, repairedAt }): Sample[] =>
        repairedAt ? [[{ broker, kind }, Date.parse(repairedAt) / 1000]] : [],
      ),
    );
    for (const [name, figure, help] of TAP_METRICS) {
      const samples = figures.taps.map((each): Sample => [{ broker: each.broker, tap: each.tap }, each[figure]]);
      this.add(name, help, samples);
    }
  }

  addCapture(ingest: Sources['ingest']): void {
    const up: Sample[] = [];
    const lag: Sample[] = [];
    const held: Sample[] = [];
    for (const [node, { tap, problem, buffer }] of ingest.consumers()) {
      const labels = { broker: tap.broker, tap: tap.name, node };
      up.push([labels, Number(problem === null)]);
      if (!buffer) continue;
      lag.push([labels, Math.max(0, Date.now() - buffer.completeThrough) / 1000]);
      held.push([labels, buffer.held]);
    }
    this.add('capture_up', 'Whether this gateway is capturing from the node.', up);
    this.add('capture_lag_seconds', 'All that was sent before this long ago is stored or covered by a gap.', lag);
    this.add('capture_buffered_messages', 'Copies that waited on the broker at the last reading.', held);
  }

  /** Without the store neither has a sample, since a schedule with no time would read as one with no backup. */
  async addBackups(backups: Sources['backups']): Promise<void> {
    const reading = backups.statuses().catch(() => null);
    const times: Sample[] = [];
    const intervals: Sample[] = [];
    for (const { broker, lastGood, everyMs } of (await within(STORE_TIMEOUT_MS, reading)) ?? []) {
      if (lastGood) times.push([{ broker }, lastGood.createdAt.getTime() / 1000]);
      if (everyMs !== null) intervals.push([{ broker }, everyMs / 1000]);
    }
    this.add('backup_last_good_timestamp_seconds', 'When the last good backup of the whole broker was stored.', times);
    this.add('backup_interval_seconds', "How often the broker's schedule takes a backup.", intervals);
  }

  /** Resolves to the brokers that have an active node. */
  async addBrokers(watches: Sources['watches']): Promise<string[]> {
    const readings = await Promise.all(watches.map((watch) => watch.read()));
    for (const series of brokerSeries(readings)) this.add(...series);
    return readings.filter(({ nodes }) => nodes.some(({ active }) => active)).map(({ broker }) => broker);
  }
}

/** What /metrics shows. */
export class Metrics implements Meters {
  readonly #registry = new Registry();
  readonly #passes = new Histogram({
    name: 'tapline_reconcile_seconds',
    help: 'Full passes over a broker, by outcome.',
    labelNames: ['broker', 'outcome'],
    buckets: SECONDS,
    registers: [this.#registry],
  });
  readonly #calls = new Histogram({
    name: 'tapline_broker_request_seconds',
    help: 'Management requests, by whether any answer came.',
    labelNames: ['broker', 'node', 'outcome'],
    buckets: SECONDS,
    registers: [this.#registry],
  });

  reconciled(broker: string, outcome: string, seconds: number): void {
    this.#passes.observe({ broker, outcome }, seconds);
  }

  brokerCalls(broker: string, node: string): CallMeter {
    return (isAnswered, seconds) =>
      this.#calls.observe({ broker, node, outcome: isAnswered ? 'answered' : 'unanswered' }, seconds);
  }

  async render({ ingest, store, watches, views, backups }: Sources): Promise<{ type: string; text: string }> {
    const snapshot = new Snapshot();
    const reading = store.figures().catch(() => null);
    const [figures, readable] = await Promise.all([
      within(STORE_TIMEOUT_MS, reading),
      snapshot.addBrokers(watches),
      snapshot.addBackups(backups),
    ]);
    snapshot.add('info', 'The installation that this gateway belongs to.', [
      [{ installation: store.installationId }, 1],
    ]);
    snapshot.add('decoded_bodies_total', 'Bodies that this gateway has decoded.', [[{}, decodedCount()]]);
    snapshot.add(
      'view_misfits_total',
      'Messages that this gateway found not to fit a view, or not to be decodable for it.',
      [...views.sources].map(([view, { misfits }]) => [{ view }, misfits]),
    );
    snapshot.addStore(figures ?? null, readable);
    snapshot.addCapture(ingest);
    const all = Registry.merge([snapshot.registry, this.#registry, processRegistry()]);
    return { type: all.contentType, text: await all.metrics() };
  }
}
