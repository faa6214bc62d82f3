import type { Channel } from 'amqplib';
import { messageOf } from '../../../model/failure.ts';
import { randomId } from '../../../model/random-id.ts';
import { within } from '../../../model/waiting.ts';
import { type Finding, failed, notChecked, passed, shellWord, warning } from '../../../port/diagnosis.ts';
import type { RabbitNode } from '../node.ts';
import { type Dialer, VhostRefusal } from '../taps/dialer.ts';
import { queueName } from '../taps/queues.ts';

const MOST_VHOSTS = 25;
const NOT_FOUND = 404;
export const ACCESS_REFUSED = 403;

/** The broker checks a permission before it looks for the queue, and these name one that does not exist. */
const PROBES: Record<string, (channel: Channel, absent: string) => Promise<unknown>> = {
  configure: (channel, absent) => channel.deleteQueue(absent),
  write: (channel, absent) => channel.bindQueue(absent, absent, ''),
  read: (channel, absent) => channel.get(absent),
};

export function setTags(username: string, tags: readonly string[]): string {
  return `rabbitmqctl set_user_tags ${[username, ...tags].map(shellWord).join(' ')}`;
}

export function tagsFinding(username: string, tags: readonly string[]): Finding {
  const has = `The user's tags: ${tags.join(', ')}.`;
  if (tags.includes('administrator')) return passed(has);
  const policies = tags.includes('policymaker') ? '' : 'Policies need policymaker. ';
  const beyond = `${policies}Backups, restores and the list of users need administrator.`;
  if (tags.includes('monitoring')) return passed(`${has} That is enough for taps. ${beyond}`);
  return warning(
    `${has} Without monitoring, Tapline cannot see restarts, so every reconnection is a gap. ${beyond}`,
    setTags(username, [...tags, 'monitoring']),
  );
}

/** The permissions that the user lacks on the name; null if it is not let into the vhost. */
async function lackingIn(dialer: Dialer, vhost: string, absent: string): Promise<string[] | null> {
  const line = await dialer.open(vhost).catch((error: unknown) => {
    if (error instanceof VhostRefusal) return null;
    throw error;
  });
  if (!line) return null;
  try {
    const lacking = new Set<string>();
    for (const [right, probe] of Object.entries(PROBES)) {
      // Each refusal ends its channel.
      const channel = (await line.model.createChannel()).on('error', () => {});
      await probe(channel, absent).catch((error: Error & { code?: number }) => {
        if (error.code === NOT_FOUND) return;
        if (error.code !== ACCESS_REFUSED) throw error;
        // Past `write` on the queue, a binding is refused for `read` on the exchange.
        lacking.add(/ to exchange /.test(error.message) ? 'read' : right);
      });
    }
    return [...lacking];
  } finally {
    await line.close();
  }
}

function listed(vhosts: readonly string[]): string {
  return `vhost${vhosts.length === 1 ? '' : 's'} ${vhosts.map((vhost) => JSON.stringify(vhost)).join(', ')}`;
}

/** Tried over AMQP, since only an administrator may read permissions, and a user from LDAP or OAuth has none listed. */
export async function permissionsFinding(node: RabbitNode, installationId: string): Promise<Finding> {
  const { username, requestTimeoutMs } = node.settings;
  const absent = queueName(installationId, randomId(12), 0);
  const usable: string[] = [];
  const wanting = new Map<string, string[]>();
  let untried: string[];
  try {
    const vhosts = await node.management.get<{ name: string }[]>(['vhosts'], { columns: 'name' });
    untried = (vhosts ?? []).map(({ name }) => name).sort();
    const deadline = Date.now() + requestTimeoutMs;
    for (const vhost of untried.slice(0, MOST_VHOSTS)) {
      const lacking = await within(deadline - Date.now(), lackingIn(node.dialer, vhost, absent));
      if (lacking === undefined) break;
      untried.shift();
      if (lacking?.length) wanting.set(vhost, lacking);
      else if (lacking) usable.push(vhost);
    }
  } catch (error) {
    return failed(messageOf(error), 'See that the broker is running steadily, and try again.');
  }

  const detail = [
    usable.length > 0 && `Tap queues are allowed in ${listed(usable)}. A tap also needs read on its exchange.`,
    ...[...wanting].map(
      ([vhost, rights]) => `In ${listed([vhost])} the user lacks ${rights.join(', ')} on tap queues.`,
    ),
    usable.length + wanting.size === 0 &&
      `The user is let into no vhost${untried.length > 0 ? ' that was tried' : ''}.`,
    untried.length > 0 && `Vhosts not tried: ${untried.length}.`,
  ]
    .filter(Boolean)
    .join(' ');
  const [vhost = 'VHOST'] = wanting.keys();
  const fix = `For each vhost to tap, with its exchanges for EXCHANGE (this replaces what the user has there): rabbitmqctl set_permissions -p ${shellWord(vhost)} ${shellWord(username)} '^tapline\\.' '^tapline\\.' '^(tapline\\.|EXCHANGE$)'`;
  if (usable.length > 0) return wanting.size > 0 ? warning(detail, fix) : passed(detail);
  return untried.length > 0 ? notChecked(detail, fix) : failed(detail, fix);
}
