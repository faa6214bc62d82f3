import { Failure } from '../model/failure.ts';

/** Version 1.0 tokens come from `sts.`, and 2.0 tokens from `login.`, in each of Microsoft's clouds. */
const ENTRA =
  /^https:\/\/(?:sts\.(?:windows\.net|chinacloudapi\.cn)|login\.(?:microsoftonline\.(?:com|us)|partner\.microsoftonline\.cn))\/([\da-f-]{36})(\/v2\.0)?\/?$/i;

const withoutSlash = (url: string): string => url.replace(/\/$/, '');
const withoutScheme = (url: string): string => withoutSlash(url).replace(/^https?:\/\//, '');

function causeOf(claimed: string, issuers: readonly string[]): string {
  const hasTwin = (key: (url: string) => string | undefined): boolean =>
    issuers.some((issuer) => key(issuer) === key(claimed));
  if (hasTwin(withoutSlash)) {
    return `An entry differs only in a trailing slash, which the token's "iss" claim ${claimed.endsWith('/') ? 'has' : 'lacks'}.`;
  }
  if (hasTwin(withoutScheme))
    return 'An entry differs in its scheme, as when the provider does not know of its TLS proxy.';
  const entra = ENTRA.exec(claimed);
  if (entra && hasTwin((url) => ENTRA.exec(url)?.[1]?.toLowerCase())) {
    const [version, other] = entra[2] ? [2, 1] : [1, 2];
    return `It is an Entra v${version}.0 token, and its tenant's entry names another issuer. Give that entry the token's "iss" claim, or set requestedAccessTokenVersion to ${other} in the API's app registration.`;
  }
  return 'An entry\'s issuer must equal the token\'s "iss" claim exactly.';
}

/**
 * Anybody can claim any issuer. So this repeats neither the claim nor the configuration, and tells only what a caller
 * could learn by trying the other spelling.
 */
export function wrongIssuer(claimed: string, issuers: readonly string[]): Failure {
  const cause = causeOf(claimed, issuers);
  return new Failure('UNAUTHENTICATED', `The token has an issuer that is not in the gateway's auth.oidc. ${cause}`);
}
