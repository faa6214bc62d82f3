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
}

export interface Contender {
  name: string;
  /** Rejects if a message is missing, repeated, out of order or changed. */
  run(): Promise<Sample>;
}

/** What each file in scenarios/ exports as `scenario`. */
export interface Scenario<Broker = ArtemisEndpoints> {
  title: string;
  /** What a sample's `messages` counts, in the plural; by default `Messages`. */
  unit?: string;
  /** The target: how many times as long as the baseline a contender may take. */
  maxCost?: number;
  /** The first contender is the baseline. */
  prepare(lab: Lab<Broker>): Promise<Contender[]>;
}

export interface RabbitMqScenario extends Scenario<RabbitMqEndpoints> {
  broker: 'rabbitmq';
}
