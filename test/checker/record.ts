/** What a run saw, with all times in milliseconds by one machine's clock. */

export interface Period {
  from: number;
  to: number;
}

/** One producer sends these one at a time, so both ends of their periods rise with `number`. */
export interface Send extends Period {
  number: number;
  /** A send that `failed` may have reached the broker all the same; one that was `refused` had no connection. */
  outcome: 'confirmed' | 'failed' | 'refused';
  error?: string;
}

export interface Copy {
  cursor: string;
  number: number;
  capturedAt: number;
  possibleDuplicate: boolean;
}

export interface Gap extends Period {
  cursor: string;
  reason: string;
  accuracy: 'EXACT' | 'AT_MOST' | 'ESTIMATE' | 'UNKNOWN';
  missed: number | null;
}

export interface Log {
  copies: Copy[];
  gaps: Gap[];
}

export interface Licence extends Period {
  /** The gaps that can account for its losses; without this, any can. */
  reasons?: string[];
}

export interface TapRecord extends Log {
  vendor: 'artemis' | 'rabbitmq';
  sends: Send[];
  /** When a fault gave this tap cause to lose. The run says so, not the gateway: no gap can widen these. */
  mayLose: Licence[];
}

export interface ProductionRecord {
  sends: Send[];
  /** By production's own consumer. */
  received: { number: number; at: number }[];
  /** When this broker was down. */
  outages: Period[];
}

export interface Violation {
  rule: string;
  at: number;
  detail: string;
}

export const overlap = (a: Period, b: Period) => a.from <= b.to && b.from <= a.to;

/** One violation for each run of consecutive numbers. */
export function ofSends(rule: string, sends: Send[], what: string): Violation[] {
  const runs: Send[][] = [];
  for (const send of sends) {
    if (runs.at(-1)?.at(-1)?.number === send.number - 1) runs.at(-1).push(send);
    else runs.push([send]);
  }
  return runs.map(([first, ...rest]) => ({
    rule,
    at: first.from,
    detail: `${first.number}${rest.length > 0 ? ` to ${rest.at(-1).number}` : ''} ${what}${first.error ? `: ${first.error}` : ''}`,
  }));
}
