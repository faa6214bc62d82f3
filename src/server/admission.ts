import type { Authenticate, Caller } from '../access/authenticate.ts';
import { ExpiredToken } from '../access/oidc.ts';
import { Failure } from '../model/failure.ts';
import type { LimitSettings } from '../model/settings.ts';
import { TooFrequent } from './limits.ts';
import { Rate, setNewest } from './rate.ts';

/** The door that every transport shares: who calls, and whether they call too often. */
export class Admission {
  readonly #authenticate: Authenticate;
  readonly #limits: LimitSettings;
  readonly #requests: Rate;
  readonly #failures: Rate;
  /** The static tokens that each address has shown it has. */
  readonly #familiar = new Map<string, true>();

  constructor(authenticate: Authenticate, limits: LimitSettings) {
    this.#authenticate = authenticate;
    this.#limits = limits;
    this.#requests = new Rate(limits.maxRequestsPerMinute);
    this.#failures = new Rate(limits.maxFailedLoginsPerMinute);
  }

  /** Identifies the caller, and counts one request against them. */
  async admit(authorization: string | undefined, address: string | undefined): Promise<Caller> {
    const caller = await this.identify(authorization, address);
    const wait = this.#requests.take(caller.principal.id);
    if (wait > 0) throw new TooFrequent(this.#limits, 'maxRequestsPerMinute', wait);
    return caller;
  }

  async identify(authorization: string | undefined, address = ''): Promise<Caller> {
    const caller = await this.#authenticate(authorization).catch((error) => {
      const isWrong = authorization && error instanceof Failure && error.code === 'UNAUTHENTICATED';
      // A client renews its token on UNAUTHENTICATED, and would only wait if it were told to.
      if (isWrong && !(error instanceof ExpiredToken)) this.#refuseGuess(this.#failures.take(address));
      throw error;
    });
    // Past the limit, a right guess must look like a wrong one. But behind a proxy all share an address, so those
    // who were let in before stay in, and so does a signed token, which cannot be guessed.
    if (caller.principal.id.startsWith('token:')) {
      const pair = `${address} ${caller.principal.id}`;
      if (!this.#familiar.has(pair)) this.#refuseGuess(this.#failures.waitFor(address));
      setNewest(this.#familiar, pair, true);
    }
    return caller;
  }

  #refuseGuess(waitMs: number): void {
    if (waitMs > 0) throw new TooFrequent(this.#limits, 'maxFailedLoginsPerMinute', waitMs);
  }
}
