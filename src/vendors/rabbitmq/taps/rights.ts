import { type Hazard, hazard } from '../../../model/hazard.ts';
import type { Tap } from '../../../model/resource.ts';
import type { RabbitNode } from '../node.ts';
import { dropsExchange, queueName, voidName, witnessName } from './queues.ts';
import { boundExchange, rabbitSource } from './spec.ts';
import { markerName } from './tracing.ts';

const RIGHTS = ['configure', 'write', 'read'] as const;

type Right = (typeof RIGHTS)[number];
type Permission = Record<Right | 'user', string>;

/** The broker does not anchor a pattern, and reads an empty one as nothing. One that only it can read may match. */
function mayMatch(pattern: string, name: string): boolean {
  try {
    return pattern !== '' && new RegExp(pattern).test(name);
  } catch {
    return true;
  }
}

function readersNotice(who: string): Hazard {
  return hazard(
    'NOTICE',
    'READABLE_BY_OTHERS',
    `${who} A reader sees every copy, whatever its topic permissions, and can take copies away. The read pattern ^(?!tapline\\.).* keeps a user out.`,
  );
}

/** Who else can read the tap's queue, and what Tapline's own user lacks. Only an administrator is told either. */
export async function rightsHazards(node: RabbitNode, installationId: string, tap: Tap): Promise<Hazard[]> {
  const source = rabbitSource(tap.spec);
  const { vhost } = source;
  const { username } = node.settings;
  const { status, bytes } = await node.management.send({ method: 'GET', path: ['vhosts', vhost, 'permissions'] });
  if (status === 404) return [];
  const anyone = "Any user of the vhost whose read pattern matches the tap's queue can read it";
  if (status !== 200) return [readersNotice(`${anyone}; Tapline's broker user may not list them.`)];

  const permissions = JSON.parse(bytes.toString()) as Permission[];
  const queue = queueName(installationId, tap.id, tap.generation);
  const readers = permissions
    .filter(({ user, read }) => user !== username && mayMatch(read, queue))
    .map(({ user }) => JSON.stringify(user))
    .sort();
  const notice = readersNotice(
    `${anyone}. Of the broker's own users, that is now: ${readers.join(', ') || 'no other'}.`,
  );

  // A user from LDAP or OAuth has no row; the broker's answer to the write decides then.
  const own = permissions.find(({ user }) => user === username);
  const objects = [queue, witnessName(installationId, tap.id, 1), dropsExchange(installationId, tap.id)];
  const needed: [Right, string][] = [
    ...objects.flatMap((name) => RIGHTS.map((right): [Right, string] => [right, name])),
    ['write', voidName(installationId, tap.id)],
    ['read', boundExchange(source)],
  ];
  if (source.exchange === '') needed.push(['configure', markerName(installationId, node.name)]);
  const lacking = needed.filter(([right, name]) => own && !mayMatch(own[right], name));
  if (lacking.length === 0) return [notice];
  const list = lacking.map(([right, name]) => `${right} on ${JSON.stringify(name)}`).join(', ');
  const message = `Tapline's broker user lacks ${list} in vhost ${JSON.stringify(vhost)}. Give it configure, write and read on ^tapline\\. and read on the exchange.`;
  return [hazard('BLOCKING', 'MISSING_RIGHTS', message), notice];
}
