import { messageOf } from '../../../model/failure.ts';
import type { NodeSettings } from '../../../model/settings.ts';
import {
  amqpFinding,
  checklist,
  connectionFix,
  type Finding,
  type Findings,
  failed,
  type NodeDiagnosis,
  notChecked,
  passed,
  portFinding,
  versionFinding,
} from '../../../port/diagnosis.ts';
import type { NodeView } from '../../../port/health.ts';
import type { ArtemisSettings } from '../config.ts';
import { ANY_BROKER } from '../jolokia/mbeans.ts';
import { JolokiaTransport, type Obstacle } from '../jolokia/transport.ts';
import { ArtemisNode } from '../node.ts';
import { dialectFinding } from './dialect.ts';
import { queuesFinding } from './queues.ts';
import { GRANT_RIGHTS, rightsFinding, tapRoleFinding } from './rights.ts';

const CHECKS = ['reachability', 'credentials', 'origin', 'version', 'rights', 'tapRole', 'queues', 'amqp'] as const;
type Name = (typeof CHECKS)[number];

/** The oldest and the newest. */
export const TESTED = ['2.28.0', '2.57.0'] as const;

const JOLOKIA = "the web console's Jolokia address, as in http://HOST:8161/console/jolokia";
const ACCEPTOR = 'an acceptor in etc/broker.xml whose protocols include AMQP, as in amqp://HOST:61616';
const CONSOLE_ROLE = "the web console's role (HAWTIO_ROLES in etc/artemis.profile, `amq` on a stock broker)";

const managementFix = (error: string): string =>
  connectionFix(error, 'management', `${JOLOKIA}; a stock console listens only on localhost (etc/bootstrap.xml)`);
const amqpFix = (error: string): string => connectionFix(error, 'amqp', ACCEPTOR);

/** The console checks the path, then the credentials, then the Origin, so one answer settles all up to its refusal. */
function entryFindings(
  url: string,
  { username, password, origin }: ArtemisSettings,
  obstacle: Obstacle | null,
): Findings<Name> {
  const reachability = passed(`${url} answers.`);
  const credentials = passed(`User ${JSON.stringify(username)} is let in.`);
  switch (obstacle?.kind) {
    case undefined:
      return { reachability, credentials, origin: passed(`${origin} is allowed.`) };
    case 'address':
    case 'request':
      return {
        reachability: failed(obstacle.problem, `Set \`management\` to ${JOLOKIA}, or let the broker finish starting.`),
      };
    case 'host':
      return { reachability: failed(obstacle.problem, 'Add this host to <remote> in etc/jolokia-access.xml.') };
    case 'throttle':
      return {
        reachability,
        credentials: failed(
          `${obstacle.problem} After several failed logins the console refuses this user for a while, even with the right password.`,
          'Stop whatever logs in as this user with a wrong password, wait, and try again.',
        ),
      };
    case 'login':
      if (!password) return { reachability, credentials: failed(obstacle.problem, obstacle.fix) };
      return {
        reachability,
        credentials: failed(
          `${obstacle.problem} The web console answers the same to a wrong password and to a user without its role.`,
          `Check \`username\` and \`password\`, and that the user has ${CONSOLE_ROLE}.`,
        ),
      };
    case 'origin':
      return {
        reachability,
        credentials,
        origin: failed(
          obstacle.problem,
          `Set \`origin\`, for the broker or for this node, to one that etc/jolokia-access.xml allows (http://localhost on a stock broker), or add <allow-origin>${origin}</allow-origin> to its <cors>. An https origin needs an https \`management\` address.`,
        ),
      };
  }
}

async function enter(
  url: string,
  settings: ArtemisSettings,
): Promise<{ findings: Findings<Name>; obstacle?: Obstacle['kind'] }> {
  const transport = new JolokiaTransport(url, settings);
  try {
    const outcome = await transport.attempt([{ type: 'search', mbean: ANY_BROKER }]);
    const obstacle = Array.isArray(outcome) ? null : outcome;
    return { findings: entryFindings(url, settings, obstacle), obstacle: obstacle?.kind };
  } catch (error) {
    return { findings: { reachability: failed(messageOf(error), managementFix(messageOf(error))) } };
  } finally {
    await transport.close();
  }
}

async function brokerFindings(node: ArtemisNode, view: NodeView, settings: ArtemisSettings): Promise<Findings<Name>> {
  const detail = view.health.detail ?? '';
  if (view.health.state === 'UNAUTHORIZED') return { rights: failed(detail, GRANT_RIGHTS) };
  if (view.version === null) {
    const fix = 'Let the broker finish starting, and see that jmx-management-enabled is not false in etc/broker.xml.';
    return { version: failed(detail, fix) };
  }
  const version = versionFinding('Artemis', view.version, TESTED);
  if (view.active) {
    const [rights, tapRole] = [await rightsFinding(node), await tapRoleFinding(node, settings)];
    const facts = { ...node.dialect, Version: view.version, PersistenceEnabled: view.persistent === true };
    return { version: dialectFinding(facts, version), rights, tapRole, queues: await queuesFinding(node, settings) };
  }
  const passive = notChecked(
    'The node is not active. A backup must not be written to, and keeps its AMQP port closed.',
  );
  return { version, rights: passive, tapRole: passive, queues: passive, amqp: passive };
}

/** AMQP asks for no role, so its answer tells what the console's does not. */
function narrowed(credentials: Finding, amqp: Finding, isRefused: boolean): Finding {
  if (isRefused) {
    return failed(
      `${credentials.detail} AMQP refuses them too, and needs no role.`,
      'Correct `username` and `password`.',
    );
  }
  if (amqp.state !== 'PASSED') return credentials;
  return failed(
    `${credentials.detail} AMQP lets the user in, so it is the role, unless the broker lets anybody in over AMQP.`,
    `Give the user ${CONSOLE_ROLE}. If it has that, correct \`password\`.`,
  );
}

/** Changes nothing. A wrong password is sent once to each port; with `whyNoLogin`, none is sent at all. */
export async function diagnoseArtemis(
  address: NodeSettings,
  settings: ArtemisSettings,
  whyNoLogin: string | null,
): Promise<NodeDiagnosis> {
  if (whyNoLogin) {
    // The AMQP port is left alone: closed, it may be a backup's.
    const reachability = await portFinding(address.management, settings.requestTimeoutMs, managementFix, whyNoLogin);
    return { checks: checklist(CHECKS, { reachability }, whyNoLogin), view: null, isLoginRefused: false };
  }
  const node = new ArtemisNode(address, settings);
  try {
    const { findings, obstacle } = await enter(address.management, { ...settings, ...address });
    const view = findings.origin?.state === 'PASSED' ? await node.inspect() : null;
    if (view) Object.assign(findings, await brokerFindings(node, view, settings));
    if (obstacle === 'throttle') findings.amqp = notChecked('No login is tried while the user is throttled.');
    const { amqp, isRefused } = findings.amqp
      ? { amqp: findings.amqp, isRefused: false }
      : await amqpFinding(address.amqp, node.amqp.probe(), amqpFix, 'lets the user in over AMQP 1.0.');
    if (obstacle === 'login' && settings.password && findings.credentials)
      findings.credentials = narrowed(findings.credentials, amqp, isRefused);
    return {
      checks: checklist(CHECKS, { ...findings, amqp }),
      view: view?.version ? view : null,
      isLoginRefused: isRefused || findings.credentials?.state === 'FAILED',
    };
  } finally {
    await node.close();
  }
}
