import { messageOf } from '../../../model/failure.ts';
import type { NodeSettings } from '../../../model/settings.ts';
import { within } from '../../../model/waiting.ts';
import {
  amqpFinding,
  type Check,
  checklist,
  connectionFix,
  type Findings,
  failed,
  type NodeDiagnosis,
  notChecked,
  passed,
  portFinding,
  refusalFinding,
  versionFinding,
} from '../../../port/diagnosis.ts';
import { isUnauthorized } from '../../../port/health.ts';
import type { Reply } from '../../../port/http.ts';
import type { RabbitSettings } from '../config.ts';
import { whoIs } from '../login.ts';
import { reasonOf } from '../management.ts';
import { RabbitNode } from '../node.ts';
import { tokensFor } from '../oauth/tokens.ts';
import { VhostRefusal } from '../taps/dialer.ts';
import { inScopes, tokenFinding } from './oauth.ts';
import { queuesFinding } from './queues.ts';
import { permissionsFinding, setTags, tagsFinding } from './rights.ts';

const CHECKS = ['reachability', 'credentials', 'rights', 'version', 'amqp', 'permissions', 'queues'] as const;
type Name = 'token' | (typeof CHECKS)[number];

/** The oldest and the newest. */
export const TESTED = ['3.13.7', '4.2.5'] as const;

const MANAGEMENT =
  "the management UI's address, as in http://HOST:15672 (it needs `rabbitmq-plugins enable rabbitmq_management`)";
const LISTENER = "the broker's AMQP listener, as in amqp://HOST:5672 (`rabbitmq-diagnostics listeners` shows it)";

const managementFix = (error: string): string => connectionFix(error, 'management', MANAGEMENT);
const amqpFix = (error: string): string => connectionFix(error, 'amqp', LISTENER);

/** Null for what is no answer of `whoami`. Old brokers give the tags as one string. */
function tagsIn({ bytes }: Reply): string[] | null {
  try {
    const { tags } = JSON.parse(bytes.toString()) as { tags: string | string[] };
    return typeof tags === 'string' ? tags.split(',') : tags.map(String);
  } catch {
    return null;
  }
}

async function enter({ management, settings }: RabbitNode, url: string): Promise<Findings<Name>> {
  const { username } = settings;
  const reachability = passed(`${url} answers.`);
  const credentials = passed(
    settings.oauth ? 'The token is accepted.' : `User ${JSON.stringify(username)} is known by this password.`,
  );
  let reply: Reply;
  try {
    reply = await management.send({ method: 'GET', path: ['whoami'] });
  } catch (error) {
    if (!isUnauthorized(error)) return { reachability: failed(messageOf(error), managementFix(messageOf(error))) };
    const detail = `${url} refused the credentials of ${whoIs(settings)}. It answers the same to a wrong password and to an unknown user.`;
    const fix = 'Correct `username` and `password`. `rabbitmqctl list_users` shows the users.';
    return { reachability, credentials: refusalFinding(error) ?? failed(detail, fix) };
  }
  if (reply.status === 401) {
    const detail = `${url} does not let ${whoIs(settings)} in: ${reasonOf(reply)}.`;
    return /management user/i.test(reasonOf(reply))
      ? { reachability, credentials, rights: failed(detail, setTags(username, ['monitoring'])) }
      : { reachability, credentials: failed(detail, 'Give Tapline a user of its own that may log in from this host.') };
  }
  const tags = reply.status === 200 ? tagsIn(reply) : null;
  if (tags) return { reachability, credentials, rights: tagsFinding(username, tags) };
  const detail = `${url} does not answer as RabbitMQ's management API (HTTP ${reply.status}).`;
  return { reachability: failed(detail, `Set \`management\` to ${MANAGEMENT}, or let the broker finish starting.`) };
}

async function logIn({ amqpUrl, settings: { requestTimeoutMs }, dialer }: RabbitNode): Promise<void> {
  const login = dialer
    .using('/', async () => true)
    .catch((error) => error instanceof VhostRefusal || Promise.reject(error));
  if (await within(requestTimeoutMs, login)) return;
  throw new Error(`Cannot reach ${amqpUrl}: no answer within ${requestTimeoutMs} ms.`);
}

/** Changes nothing. A wrong password is sent once; with `whyNoLogin`, none is sent at all. */
export async function diagnoseRabbitMq(
  address: NodeSettings,
  settings: RabbitSettings,
  whyNoLogin: string | null,
  installationId: string,
): Promise<NodeDiagnosis> {
  const withoutLogin = async (findings: Findings<Name>, why: string): Promise<Findings<Name>> => ({
    ...findings,
    amqp: await portFinding(address.amqp, settings.requestTimeoutMs, amqpFix, why),
  });
  const names: readonly Name[] = settings.oauth ? ['token', ...CHECKS] : CHECKS;
  const portsOnly = async (findings: Findings<Name>, why: string): Promise<Check[]> => {
    const reachability = await portFinding(address.management, settings.requestTimeoutMs, managementFix, why);
    return checklist(names, await withoutLogin({ ...findings, reachability }, why), why);
  };
  if (whyNoLogin) return { checks: await portsOnly({}, whyNoLogin), view: null, isLoginRefused: false };
  const tokens = tokensFor(settings);
  const grant = tokens && (await tokenFinding(tokens));
  if (grant?.finding.state === 'FAILED') {
    const checks = await portsOnly({ token: grant.finding }, 'The token check has to pass first.');
    return { checks, view: null, isLoginRefused: grant.isRefused };
  }
  // Alone in the settings, the node does not judge its AMQP port when it is inspected.
  const node = new RabbitNode(address, { ...settings, nodes: [address] }, undefined, tokens);
  try {
    const findings = { ...(grant && { token: grant.finding }), ...(await enter(node, address.management)) };
    if (findings.credentials?.state === 'FAILED') {
      const checks = checklist(names, await withoutLogin(findings, 'Refused credentials are not sent again.'));
      return { checks, view: null, isLoginRefused: true };
    }
    const view = findings.rights && findings.rights.state !== 'FAILED' ? await node.inspect() : null;
    if (view) {
      findings.version = view.version
        ? versionFinding('RabbitMQ', view.version, TESTED)
        : failed(view.health.detail ?? '', 'Let the broker finish starting, and try again.');
    }
    const success = 'accepts the credentials over AMQP 0-9-1.';
    const { amqp, isRefused } = await amqpFinding(address.amqp, logIn(node), amqpFix, success);
    if (view) {
      findings.permissions =
        amqp.state === 'PASSED'
          ? await permissionsFinding(node, installationId)
          : notChecked('The amqp check has to pass first.');
      findings.queues = amqp.state === 'PASSED' ? await queuesFinding(node) : findings.permissions;
    }
    // The nodes of a cluster are all active under one id, which in Artemis would be a split brain.
    const member = view?.version ? { ...view, active: null } : null;
    const checks = checklist(names, { ...findings, amqp });
    return { checks: tokens ? checks.map(inScopes) : checks, view: member, isLoginRefused: isRefused };
  } finally {
    tokens?.close();
    await node.management.close();
  }
}
