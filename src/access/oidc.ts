import { createHash } from 'node:crypto';
import { decodeJwt, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from 'jose';
import { Failure } from '../model/failure.ts';
import type { Principal } from '../model/principal.ts';
import type { ClaimGrantSettings, GrantSettings, IssuerSettings } from '../model/settings.ts';
import { rankOf } from './roles.ts';

export type Claims = JWTPayload & { sub: string; exp: number };

/** Asymmetric only: with a shared secret, whoever can check a token can make one. */
const ALGORITHMS = [
  ...['RS', 'PS', 'ES'].flatMap((kind) => [256, 384, 512].map((bits) => kind + bits)),
  'EdDSA',
  'Ed25519',
];
/** For `nbf`, since the issuer's clock may run ahead. `principalOf` holds `exp` to the second. */
const CLOCK_TOLERANCE_S = 60;
/** It becomes part of a principal, which is stored and logged. */
const SUBJECT = /^[^\p{Cc}\p{Cs}]{1,255}$/u;

function refused(reason: string): Failure {
  return new Failure('UNAUTHENTICATED', `The token ${reason}.`);
}

/** Its signature was good, so it is no guess. */
export class ExpiredToken extends Failure {
  constructor() {
    super('UNAUTHENTICATED', 'The token has expired. Get a new one from its issuer.');
  }
}

/** Which issuer a JWT claims to be from, unchecked. Undefined for any other text. */
export function claimedIssuer(bearer: string): string | undefined {
  try {
    return String(decodeJwt(bearer).iss);
  } catch {
    return undefined;
  }
}

export async function verify(
  bearer: string,
  { issuer, audience }: IssuerSettings,
  keys: JWTVerifyGetKey,
): Promise<Claims> {
  const { payload } = await jwtVerify<Claims>(bearer, keys, {
    issuer,
    algorithms: ALGORITHMS,
    requiredClaims: ['exp', 'sub'],
    clockTolerance: CLOCK_TOLERANCE_S,
  }).catch((error) => {
    throw explain(error);
  });
  requireAudience(payload, audience);
  if (typeof payload.sub === 'string' && SUBJECT.test(payload.sub)) return payload;
  throw refused('needs a "sub" claim of up to 255 characters, without control characters');
}

/** Cognito's access tokens have no `aud` unless one was asked for. Only there does the client stand in for it. */
function requireAudience({ aud, token_use: use, client_id: client }: Claims, audience: string): void {
  const isCognitos = aud === undefined && use === 'access';
  if (isCognitos ? client === audience : [aud].flat().includes(audience)) return;
  const wanted = isCognitos ? 'from the app client' : 'with the audience';
  throw refused(`is not meant for this gateway. Ask for one ${wanted} ${audience}`);
}

function explain(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof errors.JWTExpired) return new ExpiredToken();
  if (error instanceof errors.JOSEAlgNotAllowed) return refused('must be signed with an RSA, ECDSA or EdDSA key');
  if (!(error instanceof errors.JWTClaimValidationFailed)) return refused("is not signed by one of its issuer's keys");
  return refused(error.claim === 'nbf' ? 'is not valid yet. Check the clocks' : `has no valid "${error.claim}" claim`);
}

/** Changes with the claim that a grant asks for, and with all that verifying its issuer's tokens depends on. */
export function claimKey({ issuer, audience, jwksUrl }: IssuerSettings, { claim, value }: ClaimGrantSettings): string {
  return createHash('sha256')
    .update(JSON.stringify([issuer, audience, jwksUrl, claim, value]))
    .digest('base64');
}

/** One role applies, with its scope: the highest of one grant with the scope of another would be more than either gives. Views add up. */
export function underBestGrant(id: string, grants: readonly GrantSettings[]): Principal | undefined {
  const [grant] = grants.toSorted((a, b) => rankOf(b) - rankOf(a));
  if (!grant) return undefined;
  const views = [...new Set(grants.flatMap((each) => each.views ?? []))];
  return { id, role: grant.role, ...(grant.narrowing && { narrowing: grant.narrowing }), ...(views[0] && { views }) };
}

export function principalOf(claims: Claims, settings: IssuerSettings): Principal {
  if (Date.now() >= claims.exp * 1000) throw new ExpiredToken();
  const { issuer, grants } = settings;
  const id = `oidc:${issuer}#${claims.sub}`;
  const matched = grants.filter(({ claim, value }) => valuesOf(claims, claim).includes(value));
  const principal = underBestGrant(id, matched);
  if (principal) return { ...principal, claims, claimKeys: matched.map((grant) => claimKey(settings, grant)) };
  const withheld = grants.find(({ claim }) => isWithheld(claims, claim));
  if (withheld) {
    throw new Failure(
      'FORBIDDEN',
      `${id} has no role: the issuer left the claim "${withheld.claim}" out of the token, as Entra does for a member of too many groups (group overage). Have it send only the groups that are assigned to the application, or grant by app roles with \`claim: roles\`.`,
    );
  }
  const names = [...new Set(grants.map(({ claim }) => `"${claim}"`))].join(' or ');
  throw new Failure('FORBIDDEN', `${id} has no role: no grant in auth.oidc matches the token's claim ${names}.`);
}

/** The token then only says where to ask. Tapline never does: that takes credentials of its own, and a URL from a token. */
function isWithheld(claims: Claims, claim: string): boolean {
  if (lookUp(claims, claim) !== undefined) return false;
  return (
    lookUp(claims._claim_names, claim) !== undefined || (claim === 'groups' && String(claims.hasgroups) === 'true')
  );
}

function valuesOf(claims: Claims, claim: string): string[] {
  const found = lookUp(claims, claim);
  // OAuth lists scopes in one string. Any other string is one value, or the group "not admins" would hold "admins".
  if (typeof found === 'string' && (claim === 'scope' || claim === 'scp')) return found.split(' ');
  return [found].flat().flatMap((each) => (typeof each === 'object' || each === undefined ? [] : [String(each)]));
}

/** A dot steps into an object, unless it is part of a name, as in `https://example.com/roles`. */
function lookUp(holder: unknown, path: string): unknown {
  if (typeof holder !== 'object' || holder === null) return undefined;
  if (Object.hasOwn(holder, path)) return (holder as Record<string, unknown>)[path];
  return Object.entries(holder)
    .filter(([name]) => path.startsWith(`${name}.`))
    .map(([name, inner]) => lookUp(inner, path.slice(name.length + 1)))
    .find((found) => found !== undefined);
}
