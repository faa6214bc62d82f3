import type { Violation } from '../../checker/record.ts';
import type { Lab } from './lab.ts';
import type { Random } from './random.ts';

export interface Scene {
  lab: Lab;
  random: Random;
  /** The short pass takes the briefer form of a slow fault. */
  isShort: boolean;
  /** Its place in the run, from 1. */
  index: number;
  /** Adds to the timeline. */
  note(text: string): void;
  /** These taps may lose until all has recovered. Any other roomy tap must lose nothing, and show no gap. */
  mayLose(taps: Lab['taps']): void;
  /** Readers may get `INTERNAL` until all has recovered. */
  troublesStore(): void;
  report(violations: Violation[]): void;
}

export interface Fault {
  /** Its share of a long run. */
  weight: number;
  /** Does the damage, and undoes what an operator would. The rest of the recovery is the gateways' job. */
  inflict(scene: Scene): Promise<void>;
}

/** One of the brokers that stand behind wires. The short pass has too few faults to leave both to chance. */
export function someBrokers({ lab, random, isShort }: Scene) {
  return isShort ? [lab.artemis, lab.rabbit] : [random.pick([lab.artemis, lab.rabbit])];
}
