import type { Failure } from '../../model/failure.ts';
import { LoginGate } from '../../port/login-gate.ts';
import type { RabbitSettings } from './config.ts';
import { describeToken, remedyForRefused } from './oauth/claims.ts';
import type { AccessTokens } from './oauth/tokens.ts';

/** A token locks no account, and the broker also refuses a good one while it cannot get the provider's keys. */
const TOKEN_WAIT_MS = 10_000;

export function whoIs({ oauth, username }: RabbitSettings): string {
  return oauth ? `client ${JSON.stringify(oauth.clientId)}` : `user ${JSON.stringify(username)}`;
}

/** Logging in at one address, with the password or a token. What was refused is not sent again at once. */
export class Login {
  readonly #url: string;
  readonly #settings: RabbitSettings;
  readonly #tokens: AccessTokens | undefined;
  readonly #gate: LoginGate;

  constructor(url: string, settings: RabbitSettings, tokens: AccessTokens | undefined) {
    this.#url = url;
    this.#settings = settings;
    this.#tokens = tokens;
    this.#gate = new LoginGate(tokens && TOKEN_WAIT_MS);
  }

  /** Before each try. Resolves with the token, if one is used. */
  async begin(): Promise<string | undefined> {
    const token = await this.#tokens?.current();
    this.#gate.pass();
    return token;
  }

  accepted(): void {
    this.#gate.accepted();
  }

  refused(token: string | undefined, remedy?: string): Failure {
    const problem = `${this.#url} refused the credentials of ${whoIs(this.#settings)}.`;
    if (token) {
      this.#tokens?.refused(token);
      return this.#gate.refused(`${problem} ${describeToken(token)}`, remedy ?? remedyForRefused(token));
    }
    return this.#gate.refused(remedy ? problem : `${problem} Check the username and password.`, remedy);
  }
}
