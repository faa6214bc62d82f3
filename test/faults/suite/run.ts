import { deepStrictEqual, ok } from 'node:assert/strict';
import { checkHistory, checkProduction, checkTap } from '../../checker/checker.ts';
import type { Period, TapRecord, Violation } from '../../checker/record.ts';
import { type Lab, lastOf } from './lab.ts';
import { FAULTS, type Plan } from './plan.ts';
import { randomFrom } from './random.ts';
import { historyOf } from './reader.ts';
import { until } from './until.ts';

const CALM_SENDS = 50;
/** RabbitMQ's gaps wait for its statistics, and the last of them for the traffic to end. */
const GAP_DELAY_MS = 45_000;
const HOPELESS_AFTER = 3;

export interface Episode extends Period {
  kind: string;
  details: string[];
  /** When the damage was over; `to` is when all had recovered. */
  endedAt: number;
}

export function recordOf({ broker, log, mayLose }: Lab['taps'][number]): TapRecord {
  return { vendor: broker.vendor, sends: broker.traffic.sends, ...log, mayLose };
}

const labelled = (name: string, violations: Violation[]) =>
  violations.map((violation) => ({ ...violation, detail: `${name}: ${violation.detail}` }));

/** A calm, the faults one by one, and the verdict. It goes on after a failure, so that one run can find several. */
export async function runFaults(lab: Lab, plan: Plan, print: (line: string) => void) {
  const timeline: Episode[] = [];
  const found: Violation[] = [];
  const fail = (rule: string) => (error: Error) => void found.push({ rule, at: Date.now(), detail: error.message });
  const ofTraffic = () => [
    ...lab.taps.flatMap((tap) => labelled(tap.name, checkTap(recordOf(tap)))),
    ...lab.brokers.flatMap(({ name, traffic }) => labelled(name, checkProduction(traffic))),
  ];
  const ofRun = () => [...found, ...lab.problems.map((problem) => ({ rule: 'unexpected', ...problem }))];

  async function inflict(kind: string, index: number) {
    const episode: Episode = { kind, details: [], from: Date.now(), endedAt: 0, to: 0 };
    timeline.push(episode);
    const periods: Period[] = [];
    function mayLose(taps) {
      for (const tap of taps) {
        // What is still in the buffer is at risk too.
        const from = tap.broker.traffic.sends[lastOf(tap) - 1].to;
        const period = { from, to: Number.POSITIVE_INFINITY, reasons: ['TAP_ABSENT', 'BROKER_RESTART'] };
        tap.mayLose.push(period);
        periods.push(period);
      }
    }
    const scene = {
      lab,
      index,
      mayLose,
      isShort: plan.isShort,
      random: randomFrom(plan.seed, `${index}`),
      note: (text: string) => void episode.details.push(text),
      report: (violations: Violation[]) => void found.push(...violations),
      troublesStore() {
        lab.state.storeTroubledUntil = Number.POSITIVE_INFINITY;
      },
    };
    await FAULTS[kind].inflict(scene).catch(fail('fault'));
    episode.endedAt = Date.now();
    const hasRecovered = await lab
      .startGateways()
      .then(lab.recovered)
      .then(() => true, fail('recovery'));
    episode.to = Date.now();
    for (const period of periods) period.to = episode.to;
    // A request that went into a dead connection fails only when the store's 30 s of patience are up.
    if (lab.state.storeTroubledUntil > episode.to + 35_000) lab.state.storeTroubledUntil = episode.to + 35_000;
    if (!hasRecovered) {
      await Promise.all(lab.gateways.map((gateway) => gateway.end('SIGKILL')));
      await lab.startGateways().catch(fail('recovery'));
    }
    print(describe(episode, index));
  }

  await until('a calm', () => ok(lab.taps.every((tap) => lastOf(tap) >= CALM_SENDS)));
  await lab.recovered();
  lab.state.isCalm = false;
  // Any pause overflows a small buffer, even the handing back of taps after a fault. Its gaps must still be right.
  for (const tap of lab.taps.filter(({ isSmall }) => isSmall)) {
    tap.mayLose.push({ from: tap.broker.traffic.sends[lastOf(tap) - 1].to, to: Number.POSITIVE_INFINITY });
  }
  if (plan.faults.length === 0) for (const tap of lab.taps) tap.mayLose.length = 0;

  const told = new Set<string>();
  for (const [at, kind] of plan.faults.entries()) {
    await inflict(kind, at + 1);
    const overdue = ofTraffic().filter(({ at }) => at < Date.now() - GAP_DELAY_MS);
    for (const violation of [...ofRun(), ...overdue]) {
      const key = `${violation.rule} ${violation.at}`;
      if (!told.has(key)) print(`  so far: ${explain(violation, timeline)}`);
      told.add(key);
    }
    if (found.filter(({ rule }) => rule === 'recovery').length >= HOPELESS_AFTER) break;
  }

  lab.state.isSending = false;
  await Promise.all(lab.brokers.map(({ traffic }) => traffic.idle()));
  let last: Violation[] = [];
  async function settled() {
    last = ofTraffic();
    for (const { name, log } of lab.taps) {
      last.push(...labelled(name, checkHistory(log, await historyOf(lab.serving(), name))));
    }
    deepStrictEqual(last, []);
  }
  await until('the last gaps', settled, GAP_DELAY_MS).catch((error) => last.length > 0 || fail('history')(error));
  return { timeline, violations: [...ofRun(), ...last].sort((a, b) => a.at - b.at) };
}

const clock = (at: number) => new Date(at).toISOString().slice(11, 23);
const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;

export function describe({ kind, details, from, endedAt, to }: Episode, index: number) {
  const times = `took ${seconds(endedAt - from)}, recovered in ${seconds(to - endedAt)}`;
  return `${clock(from)} #${index} ${[kind, ...details, times].join('; ')}`;
}

export function explain({ rule, at, detail }: Violation, timeline: Episode[]) {
  const index = timeline.findLastIndex(({ from }) => from <= at);
  return `${clock(at)} ${rule} (${index < 0 ? 'in the calm' : `#${index + 1} ${timeline[index].kind}`}) ${detail}`;
}
