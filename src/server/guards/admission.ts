import type { Authenticate, Caller } from '../../access/authenticate.ts';
import { ExpiredToken } from '../../access/oidc.ts';
import { requireRole } from '../../access/roles.ts';
import { Failure } from '../../model/failure.ts';
import type { LimitSettings } from '../../model/settings.ts';
import { rateExceeded } from './limits.ts';
import { Rate } from './rate.ts';

export type Gate = Pick<Admission, 'admit' | 'identify'>;

/** What every transport checks first: who calls, and whether they call too often. */
export class Admission {
  readonly #authenticate: Authenticate;
  readonly #limits: LimitSettings;
  readonly #requests: Rate;
  readonly #failures: Rate;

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
    if (wait > 0) throw rateExceeded(this.#limits, 'maxRequestsPerMinute', wait);
    return caller;
  }

  /** For all but the views: a grant that has only those gets no further. */
  withRole(): Gate {
    const checked = (caller: Caller): Caller => {
      requireRole(caller.principal, 'viewer');
      return caller;
    };
    return {
      admit: (...given) => this.admit(...given).then(checked),
      identify: (...given) => this.identify(...given).then(checked),
    };
  }

  /** Failures never count against a valid token: behind a proxy, all callers share an address. */
  identify(authorization: string | undefined, address = ''): Promise<Caller> {
    return this.#authenticate(authorization).catch((error) => {
      const isWrong = authorization && error instanceof Failure && error.code === 'UNAUTHENTICATED';
      // A client renews its token on UNAUTHENTICATED, and would only wait if it were told to.
      const wait = isWrong && !(error instanceof ExpiredToken) ? this.#failures.take(address) : 0;
      throw wait > 0 ? rateExceeded(this.#limits, 'maxFailedLoginsPerMinute', wait) : error;
    });
  }
}
