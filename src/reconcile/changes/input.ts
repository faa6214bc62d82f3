import type { HazardCode } from '../../model/hazard.ts';
import { checkText, invalid, type Maybe } from '../../model/input.ts';
import type { DriftPolicy, Resource } from '../../model/resource.ts';

export interface Guards {
  acceptHazards?: Maybe<readonly HazardCode[]>;
  ifGeneration?: Maybe<number>;
}

export interface InstallInput extends Guards {
  broker: string;
  reason?: Maybe<string>;
  set?: Maybe<string>;
}

export interface RoutingInput extends InstallInput {
  onDrift?: Maybe<DriftPolicy>;
}

/** What an install asks for, checked as far as that needs no broker, and with its defaults. */
export interface InstallRequest<Kept extends Resource> {
  wanted: Pick<Kept, 'kind' | 'name' | 'spec'>;
  input: InstallInput;
  isAdopting?: boolean;
}

const MAX_REASON_LENGTH = 2000;

export function reasonFrom({ reason }: InstallInput): string | null {
  checkText('reason', reason);
  if (reason && reason.length > MAX_REASON_LENGTH)
    throw invalid('reason', `must have at most ${MAX_REASON_LENGTH} characters`);
  return reason || null;
}
