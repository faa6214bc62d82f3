import { createRemoteJWKSet, customFetch, errors, type JWTVerifyGetKey } from 'jose';
import { Failure } from '../model/failure.ts';
import { isTamperProof } from '../model/host.ts';
import type { Logger } from '../model/logger.ts';
import type { IssuerSettings } from '../model/settings.ts';

const TIMEOUT_MS = 5000;
/** A key that the issuer has retired is trusted for this long at most. */
const KEYS_KEPT_MS = 10 * 60_000;
/** Anybody can send a token with an unknown key, so neither that nor an outage may turn every request into a fetch. */
const FETCH_INTERVAL_MS = 5000;

/** An issuer's signing keys, fetched when first needed. An outage throws ISSUER_UNREACHABLE. */
export function issuerKeys({ issuer, jwksUrl }: IssuerSettings, logger: Logger): JWTVerifyGetKey {
  let keys: Promise<JWTVerifyGetKey> | undefined;
  let retryAt = 0;

  async function fetchWithBackoff(url: string, options: RequestInit): Promise<Response> {
    if (Date.now() < retryAt) throw new Error('The last attempt has just failed.');
    const response = await fetch(url, options);
    if (response.status === 200) return response;
    await response.body?.cancel();
    throw new Error(`${new URL(url).pathname} answered with status ${response.status}.`);
  }

  async function discover(): Promise<string> {
    const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const response = await fetchWithBackoff(url, { redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
    const { issuer: named, jwks_uri: found } = (await response.json()) as Record<string, unknown>;
    if (named !== issuer) throw new Error(`The discovery document names the issuer ${JSON.stringify(named)}.`);
    if (typeof found === 'string' && URL.canParse(found) && isTamperProof(new URL(found))) return found;
    throw new Error('The discovery document has no https:// URL in jwks_uri.');
  }

  async function locate(): Promise<JWTVerifyGetKey> {
    return createRemoteJWKSet(new URL(jwksUrl ?? (await discover())), {
      timeoutDuration: TIMEOUT_MS,
      cooldownDuration: FETCH_INTERVAL_MS,
      cacheMaxAge: KEYS_KEPT_MS,
      [customFetch]: fetchWithBackoff,
    });
  }

  return async (header, token) => {
    try {
      keys ??= locate().catch((error) => {
        keys = undefined;
        throw error;
      });
      return await (await keys)(header, token);
    } catch (err) {
      if (err instanceof errors.JWKSNoMatchingKey || err instanceof errors.JWKSMultipleMatchingKeys) throw err;
      if (Date.now() >= retryAt) {
        retryAt = Date.now() + FETCH_INTERVAL_MS;
        logger.warn({ err, issuer }, "fetching an issuer's keys failed");
      }
      throw new Failure(
        'ISSUER_UNREACHABLE',
        `The token cannot be checked, because the keys of ${issuer} could not be fetched. Try again; the gateway's log has the cause.`,
      );
    }
  };
}
