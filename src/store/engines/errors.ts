import { messageOf } from '../../model/failure.ts';

export const READ_ONLY_TRANSACTION = '25006';

export interface ErrorFacts {
  message: string;
  /** An SQLSTATE, or a code such as ECONNREFUSED. */
  code?: string | undefined;
  constraint?: string | undefined;
}

/**
 * A failed query or connection. It has no `cause`: the drivers' own errors hold the query's parameters and the
 * offending row, which may be message bodies.
 */
export class StoreError extends Error {
  override readonly name = 'StoreError';
  readonly code: string | undefined;
  readonly constraint: string | undefined;
  /** The start of the SQL, with placeholders. */
  readonly statement: string | undefined;

  constructor(facts: ErrorFacts, statement?: string) {
    super(withoutValues(facts));
    this.code = facts.code;
    this.constraint = facts.constraint;
    this.statement = statement?.slice(0, 300);
  }
}

export function isUniqueViolation(error: unknown): boolean {
  return error instanceof StoreError && error.code === '23505';
}

/** PostgreSQL quotes the value in a data exception (class 22), in its locale's marks; Node appends a wrong argument. */
function withoutValues({ message, code }: ErrorFacts): string {
  if (code?.startsWith('22')) return message.replace(/["«»„“「].*["«»“”」]/s, '"…"');
  return code?.startsWith('ERR_') ? message.replace(/ Received .*/s, '') : message;
}

export function toStoreError(error: unknown, statement?: string): StoreError {
  if (error instanceof StoreError) return error;
  const { code, constraint_name, cause } = Object(error) as Record<string, string | undefined>;
  const message = cause ? `${messageOf(error)}: ${messageOf(cause)}` : messageOf(error);
  return new StoreError({ message, code: code?.toString(), constraint: constraint_name }, statement);
}
