import type { ArtemisEndpoints } from '../src/sandbox/artemis.ts';
import type { RabbitMqEndpoints } from '../src/sandbox/rabbitmq.ts';
import type { CpuSeconds } from './cpu.ts';
import type { Lab } from './lab.ts';

/** One timed run, whose messages have all been counted and checked. */
export interface Sample {
  /** How many passed while the clock ran. */
  messages: number;
  seconds: number;
  cpuSeconds: CpuSeconds;
  /** Whatever else was measured, by its column heading, such as `p99 ms`. */
  figures?: Record<string, number>;
}

/** A contender's medians over all rounds. */
export interface Result {
  contender: string;
  /** Messages a second. */
  rate: { median: number; least: number; most: number };
  /** The median rate over the baseline's. */
  ratio: number;
  cpuSecondsPer100k: CpuSeconds;
  figures: Record<string, number>;
  samples: Sample[];
}

/** A figure, and the bound that it should keep. */
export type Target = { label: string; value: number } & ({ least: number } | { most: number });

export interface Contender {
  name: string;
  /** Rejects if a message is missing, repeated, out of order or changed. */
  run(): Promise<Sample>;
}

/** Options that size a scenario's work, and not its servers. */
export interface Workload {
  /** How long the soak lasts. */
  minutes: number;
}

/** What each file in scenarios/ exports as `scenario`. */
export interface Scenario<Broker = ArtemisEndpoints> {
  title: string;
  /** What a sample's `messages` counts, in the plural; by default `Messages`. */
  unit?: string;
  /** The target: how many times as long as the baseline a contender may take. */
  maxCost?: number;
  /** Further targets, from the medians of the named contenders. */
  targets?(resultOf: (contender: string) => Result): Target[];
  /** For work that is its own baseline: one run of each contender, in order, with no warm-up. */
  runsOnce?: true;
  /** The first contender is the baseline. */
  prepare(lab: Lab<Broker>, workload: Workload): Promise<Contender[]>;
}

export interface RabbitMqScenario extends Scenario<RabbitMqEndpoints> {
  broker: 'rabbitmq';
}
