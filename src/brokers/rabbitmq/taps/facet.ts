import type { Hazard } from '../../../model/hazard.ts';
import type { Capability } from '../../../model/health.ts';
import type { Tap } from '../../../model/resource.ts';
import type { CaptureOptions, Step, Survey, TapFacet } from '../../port.ts';
import type { RabbitNode } from '../node.ts';

/** The taps' half of the resources facet, and their drains. */
export interface RabbitTaps extends TapFacet {
  capabilities(node: string): Promise<Capability[]>;
  validate(tap: Tap): Hazard[];
  rehearse(node: string, tap: Tap, previous: Tap | null): Promise<Hazard[]>;
  survey(node: string, taps: readonly Tap[]): Promise<Survey>;
  /** Every step whose object is of neither the kind POLICY nor EXCHANGE_BINDING. */
  apply(node: string, step: Step): Promise<void>;
  close(): Promise<void>;
}

export function rabbitTaps(_named: (node: string) => RabbitNode, _options: CaptureOptions): RabbitTaps {
  return {
    capabilities: async () => [],
    validate: () => [],
    rehearse: async () => [],
    survey: async () => ({ footprints: new Map(), strays: [] }),
    apply: async () => {},
    drain: () => Promise.reject(new Error('Not built.')),
    close: async () => {},
  };
}
