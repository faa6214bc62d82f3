import { createHash, timingSafeEqual } from 'node:crypto';
import type { JWTVerifyGetKey } from 'jose';
import { Failure, StartupError } from '../model/failure.ts';
import type { Logger } from '../model/logger.ts';
import type { Principal } from '../model/principal.ts';
import type { AuthSettings, IssuerSettings, TokenSettings } from '../model/settings.ts';
import { issuerKeys } from './issuer-keys.ts';
import { claimedIssuer, principalOf, verify } from './oidc.ts';
import { wrongIssuer } from './wrong-issuer.ts';

/** A caller whose token was accepted. The token can expire, be withdrawn or get another grant at any time after. */
export interface Caller {
  principal: Principal;
  /** Throws if that has happened. */
  confirm(): void;
  /** Reports it once, when it happens or at once if it has, unless `until` is aborted first. */
  watch(until: AbortSignal, onLapse: (failure: Failure) => void): void;
}

/** Turns an Authorization header into the caller, or rejects with UNAUTHENTICATED, FORBIDDEN or ISSUER_UNREACHABLE. */
export type Authenticate = (authorization: string | undefined) => Promise<Caller>;

interface Issuer {
  settings: IssuerSettings;
  keys: JWTVerifyGetKey;
}

/** A timer measures elapsed time and a token's expiry is by the clock, which can be set; so no wait is longer. */
const EXPIRY_CHECK_MS = 60_000;

/** Knows the callers, and tells those who hold a stream when their token lapses. */
export class Authenticator {
  readonly #isOpen: boolean;
  readonly #logger: Logger;
  readonly #checks = new Set<() => void>();
  #tokens: readonly TokenSettings[] = [];
  /** By `trustKey`. */
  #issuers = new Map<string, Issuer>();

  constructor(auth: AuthSettings | null, logger: Logger) {
    this.#isOpen = auth === null;
    this.#logger = logger;
    this.reload(auth);
  }

  readonly authenticate: Authenticate = async (authorization) => {
    if (this.#isOpen) return this.#caller(() => ({ id: 'local', role: 'admin' }));
    const bearer = bearerOf(authorization);
    const digest = createHash('sha256').update(bearer).digest();
    if (findToken(this.#tokens, digest)) return this.#caller(() => this.#holderOf(digest));

    const claimed = claimedIssuer(bearer);
    if (claimed === undefined) {
      throw new Failure('UNAUTHENTICATED', "The token is not one of those in the gateway's auth.tokens.");
    }
    const issuers = new Map([...this.#issuers.values()].map((each) => [each.settings.issuer, each]));
    const issuer = issuers.get(claimed);
    if (!issuer) throw wrongIssuer(claimed, [...issuers.keys()]);
    const claims = await verify(bearer, issuer.settings, issuer.keys);
    const key = trustKey(issuer.settings);
    return this.#caller(() => principalOf(claims, (this.#issuers.get(key) ?? withdrawn()).settings), claims.exp * 1000);
  };

  readonly issuers = (): IssuerSettings[] => [...this.#issuers.values()].map(({ settings }) => settings);

  /** Asks no issuer, so one that is down costs nobody a stream. */
  reload(auth: AuthSettings | null): void {
    // Which addresses and names the server answers on was decided by it.
    if ((auth === null) !== this.#isOpen) {
      throw new StartupError(`${auth ? 'Adding' : 'Removing'} auth needs a restart.`);
    }
    this.#tokens = auth?.tokens ?? [];
    this.#issuers = new Map(
      auth?.oidc.map((settings) => {
        const key = trustKey(settings);
        return [key, { settings, keys: this.#issuers.get(key)?.keys ?? issuerKeys(settings, this.#logger) }];
      }),
    );
    for (const check of [...this.#checks]) check();
  }

  #holderOf(digest: Buffer): Principal {
    const { name, sha256: _, ...grant } = findToken(this.#tokens, digest) ?? withdrawn();
    return { id: `token:${name}`, ...grant };
  }

  /** `identify` says who the token's holder is by the settings and the clock of the moment. */
  #caller(identify: () => Principal, expiresAt?: number): Caller {
    const principal = identify();
    const confirm = (): void => {
      if (grantKey(identify()) === grantKey(principal)) return;
      throw new Failure('FORBIDDEN', `The grant of ${principal.id} has changed. Ask again, under the new one.`);
    };
    const watch: Caller['watch'] = (until, onLapse) => {
      let timer: NodeJS.Timeout | undefined;
      const forget = (): void => {
        clearTimeout(timer);
        this.#checks.delete(check);
        until.removeEventListener('abort', forget);
      };
      const check = (): void => {
        clearTimeout(timer);
        try {
          confirm();
          if (expiresAt) timer = setTimeout(check, Math.min(expiresAt - Date.now(), EXPIRY_CHECK_MS)).unref();
        } catch (failure) {
          forget();
          onLapse(failure as Failure);
        }
      };
      if (until.aborted) return;
      until.addEventListener('abort', forget);
      this.#checks.add(check);
      check();
    };
    return { principal, confirm, watch };
  }
}

function withdrawn(): never {
  throw new Failure('UNAUTHENTICATED', "The token was withdrawn from the gateway's configuration.");
}

/** All that verifying a token depends on. */
function trustKey({ issuer, audience, jwksUrl }: IssuerSettings): string {
  return JSON.stringify([issuer, audience, jwksUrl]);
}

/** The order of a list changes no grant. */
function grantKey({ id, role, views, claims, narrowing: { brokers, addresses, vhosts } = {} }: Principal): string {
  return JSON.stringify([id, role, claims, ...[views, brokers, addresses, vhosts].map((list) => list?.toSorted())]);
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
function findToken(tokens: readonly TokenSettings[], digest: Buffer): TokenSettings | undefined {
  return tokens.filter(({ sha256 }) => timingSafeEqual(sha256, digest))[0];
}
