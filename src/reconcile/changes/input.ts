import type { HazardCode } from '../../model/hazard.ts';
import { checkText, invalid, type Maybe } from '../../model/input.ts';

export interface Guards {
  acceptHazards?: Maybe<readonly HazardCode[]>;
  ifGeneration?: Maybe<number>;
}

export interface InstallInput extends Guards {
  broker: string;
  reason?: Maybe<string>;
}

const MAX_REASON_LENGTH = 2000;

export function reasonFrom({ reason }: InstallInput): string | null {
  checkText('reason', reason);
  if (reason && reason.length > MAX_REASON_LENGTH)
    throw invalid('reason', `must have at most ${MAX_REASON_LENGTH} characters`);
  return reason ?? null;
}
