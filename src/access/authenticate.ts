import { createHash, timingSafeEqual } from 'node:crypto';
import { Failure } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import type { Principal } from '../model/principal.ts';
import type { AuthSettings, TokenSettings } from '../model/settings.ts';

/** Turns the value of an Authorization header into the caller, or throws UNAUTHENTICATED or FORBIDDEN. */
export type Authenticate = (authorization: string | undefined) => Principal;

export function createAuthenticator(auth: AuthSettings | null): Authenticate {
  if (auth === null) return () => ({ id: 'local', role: 'admin' });
  return (authorization) => {
    const token = findToken(auth.tokens, bearerOf(authorization));
    if (!token) throw new Failure('UNAUTHENTICATED', "The token is not one of those in the gateway's auth.tokens.");
    // A narrowing that nothing enforces would be a grant of everything.
    if (token.narrowing) throw new Failure('FORBIDDEN', narrowingNotice(token));
    return { id: `token:${token.name}`, role: token.role };
  };
}

export function warnOfRefusedTokens(auth: AuthSettings | null, logger: Logger): void {
  for (const token of auth?.tokens ?? []) {
    if (token.narrowing) logger.warn({ principal: `token:${token.name}` }, narrowingNotice(token));
  }
}

function narrowingNotice({ name }: TokenSettings): string {
  return (
    `The token "${name}" is limited to some brokers, addresses or vhosts. ` +
    'This version cannot enforce narrowed grants, so it refuses the token. Use a token without those keys.'
  );
}

function bearerOf(authorization: string | undefined): string {
  const [, bearer] = /^Bearer +(\S+)$/i.exec(authorization?.trim() ?? '') ?? [];
  if (bearer !== undefined) return bearer;
  throw new Failure(
    'UNAUTHENTICATED',
    'This gateway needs a token. Send "Bearer <token>" in the Authorization header, ' +
      'or on a WebSocket in connectionParams.authorization.',
  );
}

/** Compares digests of one length with every token, so the time taken tells nothing about any of them. */
function findToken(tokens: readonly TokenSettings[], bearer: string): TokenSettings | undefined {
  const digest = createHash('sha256').update(bearer).digest();
  return tokens.filter(({ sha256 }) => timingSafeEqual(sha256, digest))[0];
}

/** Knows the callers. */
export class Gatekeeper {
  readonly authenticate: Authenticate;

  constructor(auth: AuthSettings | null, _logger: Logger) {
    this.authenticate = createAuthenticator(auth);
  }

  reload(_auth: AuthSettings | null): void {}

  async close(): Promise<void> {}
}
