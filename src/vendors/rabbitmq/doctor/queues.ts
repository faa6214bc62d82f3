import type { Channel } from 'amqplib';
import { messageOf } from '../../../model/failure.ts';
import { counted } from '../../../model/plural.ts';
import { randomId } from '../../../model/random-id.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { within } from '../../../model/waiting.ts';
import { type Finding, notChecked, passed, shellWord, warning } from '../../../port/diagnosis.ts';
import type { RabbitNode } from '../node.ts';
import { ACCESS_REFUSED } from './rights.ts';

const MOST_QUEUES = 20;
const NAMES_SHOWN = 3;

interface Row {
  vhost: string;
  name: string;
}

/** A pattern holds for a name, whatever has it. Each binds an exchange that does not exist, which is checked last. */
const PROBES: Record<string, (channel: Channel, name: string, absent: string) => Promise<unknown>> = {
  read: (channel, name, absent) => channel.bindExchange(absent, name, ''),
  write: (channel, name, absent) => channel.bindQueue(name, absent, ''),
};

/** Null if the vhost cannot be tried, of which the check of the permissions tells. */
async function lackingOn(node: RabbitNode, { vhost, name }: Row): Promise<string[] | null> {
  const absent = `${RESERVED_PREFIX}doctor-${randomId(12)}`;
  const lacking: string[] = [];
  const probing = node.dialer.using(vhost, async ({ model }) => {
    for (const [right, probe] of Object.entries(PROBES)) {
      const channel = (await model.createChannel()).on('error', () => {});
      await probe(channel, name, absent).catch((error: Error & { code?: number }) => {
        // The broker checks the rights first, so any other refusal of its own comes after them.
        if (error.code === undefined) throw error;
        if (error.code === ACCESS_REFUSED) lacking.push(error.message.includes(absent) ? '' : right);
      });
    }
    return lacking.includes('') ? null : lacking;
  });
  return probing.catch(() => null);
}

/** On the first queues that the user sees, since no broker marks one as its dead-letter queue. */
export async function queuesFinding(node: RabbitNode): Promise<Finding> {
  const { username, requestTimeoutMs } = node.settings;
  const wanting = new Map<string, Row[]>();
  let tried = 0;
  try {
    const query = { page: '1', page_size: '500', disable_stats: 'true', columns: 'vhost,name' };
    const rows = (await node.management.get<{ items: Row[] }>(['queues'], query))?.items ?? [];
    const [deadline, closed] = [Date.now() + requestTimeoutMs, new Set<string>()];
    for (const row of rows.filter(({ name }) => !name.startsWith(RESERVED_PREFIX))) {
      if (closed.has(row.vhost)) continue;
      const lacking = await within(deadline - Date.now(), lackingOn(node, row));
      if (lacking === null) closed.add(row.vhost);
      for (const right of lacking ?? []) wanting.set(right, [...(wanting.get(right) ?? []), row]);
      if (lacking === undefined || (lacking && ++tried === MOST_QUEUES)) break;
    }
  } catch (error) {
    return notChecked(messageOf(error));
  }
  const needs =
    'Work on dead letters needs read on their queue, and write on each queue that they go to, their own if it is a quorum queue.';
  const [first] = [...wanting.values()].flat();
  if (!first) return passed(`${needs} The user lacks neither on the ${counted(tried, 'queue')} tried.`);
  const lacks = [...wanting].map(([right, rows]) => {
    const names = rows.slice(0, NAMES_SHOWN).map(({ name }) => JSON.stringify(name));
    return `${right} on ${names.join(', ')}${rows.length > NAMES_SHOWN ? ` and ${rows.length - NAMES_SHOWN} more` : ''}`;
  });
  return warning(
    `${needs} Of ${counted(tried, 'queue')} tried, the user lacks ${lacks.join('; ')}. Taps need neither.`,
    `To work on them, add the queues for QUEUE (this replaces what the user has there): rabbitmqctl set_permissions -p ${shellWord(first.vhost)} ${shellWord(username)} '^tapline\\.' '^(tapline\\.|QUEUE$)' '^(tapline\\.|EXCHANGE$|QUEUE$)'`,
  );
}
