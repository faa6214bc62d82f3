import { messageOf } from '../../../model/failure.ts';
import { type Check, type Finding, failed, passed, refusalFinding } from '../../../port/diagnosis.ts';
import { isUnauthorized } from '../../../port/health.ts';
import { describeToken } from '../oauth/claims.ts';
import type { AccessTokens } from '../oauth/tokens.ts';

const SCOPES: Record<string, string> = {
  rights: 'the scope ID.tag:monitoring',
  permissions:
    'the scopes ID.configure:VHOST/tapline.*, ID.write:VHOST/tapline.*, ID.read:VHOST/tapline.* and ID.read:VHOST/EXCHANGE/*',
  queues: 'the scopes ID.read:VHOST/QUEUE and ID.write:VHOST/QUEUE, to work on a queue',
};

export async function tokenFinding(tokens: AccessTokens): Promise<{ finding: Finding; isRefused: boolean }> {
  try {
    const token = await tokens.current();
    return { finding: passed(`The identity provider gave a token. ${describeToken(token)}`), isRefused: false };
  } catch (error) {
    const fix = 'See that the provider runs, and that `oauth.tokenUrl` is its token endpoint.';
    const finding = refusalFinding(error) ?? failed(messageOf(error), fix);
    return { finding, isRefused: isUnauthorized(error) };
  }
}

/** A token's rights are its scopes, which no rabbitmqctl command changes. */
export function inScopes(check: Check): Check {
  const scopes = check.fix?.includes('rabbitmqctl set_') && SCOPES[check.name];
  if (!scopes) return check;
  const fix = `Have the provider grant the client ${scopes}, and see that \`oauth.scope\` asks for no less. ID is the broker's auth_oauth2.resource_server_id, and the vhost / is written %2F.`;
  return { ...check, fix };
}
