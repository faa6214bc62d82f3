import type { Hazard } from './hazard.ts';

export const ERROR_CODES = {
  INVALID_INPUT: 'The request is malformed, or a value is out of range.',
  NOT_FOUND: 'Nothing has that name.',
  CONFLICT: 'The request clashes with the current state, such as another generation.',
  SOURCE_CHANGED: "A tap's broker and source address cannot change.",
  CONFIRMATION_REQUIRED: 'The change has harmful hazards whose codes are not in `acceptHazards`.',
  REFUSED: 'The change has a blocking hazard, or the broker rejected it.',
  BROKER_UNREACHABLE: 'The broker did not answer, or has no active node.',
  BROKER_UNAUTHORIZED: "The broker refused Tapline's credentials, Origin or rights.",
  UNSUPPORTED: 'This broker cannot do that.',
  INVALID_CURSOR: 'The cursor is malformed, belongs to another tap, or lies past the newest entry.',
  TAP_STOPPED: 'The tap was removed.',
  SUPERSEDED: 'A newer reader took the durable subscription over.',
  UNAUTHENTICATED: 'The token is missing, unknown, expired or withdrawn.',
  ISSUER_UNREACHABLE: "The token cannot be checked, because its issuer's keys could not be fetched. Try again.",
  FORBIDDEN: "The caller's grant does not allow this; or the grant, or the view, changed while the stream was open.",
  INVALID_PAYLOAD: "A message's body does not fit the type of its view.",
  PERSISTED_QUERY_NOT_FOUND: 'The gateway does not know a document with that hash. Send it again with its text.',
  LIMIT_EXCEEDED: 'The request is past a stated limit.',
  INTERNAL: "Something failed inside the gateway; the gateway's log has the cause.",
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

export interface FailureDetails {
  /** The input at fault, as a dotted path. */
  field?: string | undefined;
  hazards?: readonly Hazard[];
  cause?: unknown;
}

/** An expected failure. Its message names the cause and the remedy, holds no secret, and reaches the caller as it is. */
export class Failure extends Error {
  override readonly name = 'Failure';
  readonly code: ErrorCode;
  readonly field: string | null;
  readonly hazards: readonly Hazard[];

  constructor(code: ErrorCode, message: string, details: FailureDetails = {}) {
    super(message, { cause: details.cause });
    this.code = code;
    this.field = details.field ?? null;
    this.hazards = details.hazards ?? [];
  }
}

/** The same failure, with a further sentence. A broker's words may lack their full stop. */
export function continued(failure: Failure, sentence: string, hazards: readonly Hazard[] = []): Failure {
  return new Failure(failure.code, `${failure.message.replace(/\.?$/, '.')} ${sentence}`, { hazards, cause: failure });
}

/** Something that the operator must mend before a command can run. The command prints its message alone. */
export class StartupError extends Error {
  override readonly name = 'StartupError';
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}
