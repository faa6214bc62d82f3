import { decodeJwt, type JWTPayload } from 'jose';

/** Unverified, and null for what is no JWT. Only the broker judges a token; these serve to explain its answer. */
export function claimsOf(token: string): JWTPayload | null {
  try {
    return decodeJwt(token);
  } catch {
    return null;
  }
}

const wordsIn = (claim: unknown): string[] => [claim ?? []].flat().flatMap((each) => String(each).match(/\S+/g) ?? []);
const listed = (words: string[]): string => words.map((word) => JSON.stringify(word)).join(', ') || 'none';

export function describeToken(token: string): string {
  const claims = claimsOf(token);
  if (!claims) return 'The token is not a JWT.';
  return `The token's audience: ${listed(wordsIn(claims.aud))}. Its scopes: ${listed(wordsIn(claims.scope))}.`;
}

/** The broker gives its reason only to its own log, so this goes by what the token shows. */
export function remedyForRefused(token: string): string {
  const claims = claimsOf(token);
  const audience = "the broker's auth_oauth2.resource_server_id";
  const keys = 'with `oauth.audience`, `oauth.resource` or `oauth.scope`';
  if (!claims) return `RabbitMQ reads only JWTs. Most providers give one when asked for ${audience}, ${keys}.`;
  if (Number(claims.exp) * 1000 < Date.now()) return "The token has expired. Check the provider's clock.";
  // Unless the broker has a scope_prefix, its scopes start with its id.
  const ids = wordsIn(claims.scope).flatMap((scope) => /^(.+?)\.(?:tag|read|write|configure):/.exec(scope)?.[1] ?? []);
  if (ids.length > 0 && !ids.some((id) => wordsIn(claims.aud).includes(id))) {
    return `The audience looks wrong: the scopes are for ${JSON.stringify(ids[0])}. Ask the provider for ${audience}, ${keys}.`;
  }
  return `Check that the audience is ${audience}, that its auth_backends include OAuth 2, and that it can get the signing keys of ${JSON.stringify(claims.iss ?? 'the provider')}. The broker's log has the reason.`;
}
