/** Told of a management request once it has ended. */
export type CallMeter = (isAnswered: boolean, seconds: number) => void;

/** What the parts report of their work. */
export interface Meters {
  reconciled(broker: string, outcome: 'converged' | 'unsettled' | 'failed', seconds: number): void;
  brokerCalls(broker: string, node: string): CallMeter;
}

export async function metered<Result>(meter: CallMeter | undefined, call: Promise<Result>): Promise<Result> {
  const startedAt = performance.now();
  let isAnswered = false;
  try {
    const result = await call;
    isAnswered = true;
    return result;
  } finally {
    meter?.(isAnswered, (performance.now() - startedAt) / 1000);
  }
}
