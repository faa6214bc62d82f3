import { rootCertificates } from 'node:tls';
import { Agent, request } from 'undici';
import { Failure } from '../../../model/failure.ts';
import { explainConnectionError } from '../../../port/connection.ts';
import { LoginGate } from '../../../port/login-gate.ts';
import type { OAuthSettings, RabbitSettings } from '../config.ts';
import { claimsOf } from './claims.ts';

const MAX_RESPONSE_BYTES = 1024 * 1024;
/** For a token that does not say. */
const ASSUMED_SECONDS = 300;

export interface Grant {
  token: string;
  lifetimeMs: number;
}

interface Answer {
  status: number;
  fields: Record<string, unknown>;
}

/** What to check, by the provider's error code. */
const REMEDIES = new Map<unknown, string>([
  ['invalid_client', 'Check `oauth.clientId` and `oauth.clientSecret`.'],
  ['invalid_scope', 'Check `oauth.scope`, and that the provider lets the client have those scopes.'],
  ['invalid_target', 'Check `oauth.resource` and `oauth.audience`.'],
]);
const ANY_REMEDY = 'Check the keys of `oauth`, and that the provider lets the client use client credentials.';

const formEncoded = (text: string): string => new URLSearchParams({ '': text }).toString().slice(1);

function fieldsIn(text: string): Answer['fields'] {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}

/** `expires_in` comes first, since it does not depend on two clocks agreeing. */
function secondsLeft(token: string, expiresIn: unknown): number {
  const stated = [Number(expiresIn), Number(claimsOf(token)?.exp) - Date.now() / 1000];
  return stated.find((seconds) => seconds > 0) ?? ASSUMED_SECONDS;
}

const isRefusal = ({ status, fields }: Answer): boolean =>
  [400, 401, 403].includes(status) && typeof fields.error === 'string';

/** An identity provider's token endpoint, asked with the client's credentials. */
export class Provider {
  readonly #oauth: OAuthSettings;
  readonly #settings: RabbitSettings;
  readonly #name: string;
  readonly #basic: string;
  readonly #gate = new LoginGate();
  /** A provider takes the secret in a header or in the form, often only one way for a client. Unset until one has worked. */
  #isSecretInForm: boolean | undefined;

  constructor(oauth: OAuthSettings, settings: RabbitSettings) {
    this.#oauth = oauth;
    this.#settings = settings;
    this.#name = `identity provider ${oauth.tokenUrl.replace(/\?.*/, '')}`;
    this.#basic = btoa(`${formEncoded(oauth.clientId)}:${formEncoded(oauth.clientSecret)}`);
  }

  async grant(signal: AbortSignal): Promise<Grant> {
    this.#gate.pass();
    let isSecretInForm = this.#isSecretInForm ?? false;
    let answer = await this.#ask(isSecretInForm, signal);
    if (isRefusal(answer) && this.#isSecretInForm === undefined) {
      isSecretInForm = true;
      const second = await this.#ask(isSecretInForm, signal);
      // If only the first way got the client in, its refusal names the cause.
      if (second.fields.error !== 'invalid_client') answer = second;
    }
    if (isRefusal(answer)) throw this.#refused(answer);
    const { access_token: token, expires_in: expiresIn } = answer.fields;
    if (answer.status !== 200 || typeof token !== 'string' || !/^[!-~]+$/.test(token)) {
      throw new Failure(
        'BROKER_UNREACHABLE',
        `The ${this.#name} answered without a token (HTTP ${answer.status}). Either it is in trouble, or \`oauth.tokenUrl\` is not its token endpoint.`,
      );
    }
    this.#gate.accepted();
    this.#isSecretInForm = isSecretInForm;
    return { token, lifetimeMs: 1000 * secondsLeft(token, expiresIn) };
  }

  async #ask(isSecretInForm: boolean, stop: AbortSignal): Promise<Answer> {
    const { tokenUrl, clientId, clientSecret, scope, audience, resource } = this.#oauth;
    const { tls, requestTimeoutMs } = this.#settings;
    const client = isSecretInForm ? { client_id: clientId, client_secret: clientSecret } : {};
    const form = Object.entries({ grant_type: 'client_credentials', scope, audience, resource, ...client });
    // The provider may be a public one, whatever CA signs the broker's certificates.
    const connect = tls.ca ? { ca: [...rootCertificates, tls.ca] } : {};
    const dispatcher = new Agent({ connect, maxResponseSize: MAX_RESPONSE_BYTES });
    const late = AbortSignal.timeout(requestTimeoutMs);
    try {
      const { statusCode, body } = await request(tokenUrl, {
        dispatcher,
        method: 'POST',
        headers: {
          accept: 'application/json',
          'content-type': 'application/x-www-form-urlencoded',
          ...(!isSecretInForm && { authorization: `Basic ${this.#basic}` }),
        },
        body: new URLSearchParams(form.filter((field): field is [string, string] => field[1] !== undefined)).toString(),
        signal: AbortSignal.any([late, stop]),
      });
      return { status: statusCode, fields: fieldsIn(await body.text()) };
    } catch (cause) {
      const why = late.aborted ? `no answer within ${requestTimeoutMs} ms` : explainConnectionError(cause);
      throw new Failure('BROKER_UNREACHABLE', `Cannot reach the ${this.#name}: ${why}.`, { cause });
    } finally {
      await dispatcher.destroy();
    }
  }

  #refused({ fields: { error, error_description: description } }: Answer): Failure {
    const { clientId, clientSecret } = this.#oauth;
    // A provider may quote what it was sent.
    const words = [this.#basic, formEncoded(clientSecret), clientSecret]
      .reduce((text, secret) => text.replaceAll(secret, '[hidden]'), [error, description].filter(Boolean).join(': '))
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .slice(0, 300);
    const remedy = REMEDIES.get(error) ?? ANY_REMEDY;
    const problem = `The ${this.#name} gave no token for the credentials of client ${JSON.stringify(clientId)} (${words}).`;
    return this.#gate.refused(problem, remedy);
  }
}
