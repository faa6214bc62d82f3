/** Told of a management request once it has ended. */
export type CallMeter = (isAnswered: boolean, seconds: number) => void;

/** What the parts report of their work. */
export interface Meters {
  reconciled(broker: string, outcome: 'converged' | 'unsettled' | 'failed', seconds: number): void;
  brokerCalls(broker: string, node: string): CallMeter;
}
