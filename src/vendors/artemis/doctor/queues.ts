import { messageOf } from '../../../model/failure.ts';
import { type Finding, notChecked, passed, warning } from '../../../port/diagnosis.ts';
import type { ArtemisSettings } from '../config.ts';
import { queueFrom, queueRows } from '../inventory/queues.ts';
import { exec, isDenied, type JolokiaRequest } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { effectiveGrants, effectiveSettings } from '../settings/effective.ts';
import type { Permission } from '../settings/grant.ts';
import { GRANT_RIGHTS, NOTHING, rolesOf } from './rights.ts';

const NEEDED: Permission[] = ['BROWSE', 'CONSUME'];

/**
 * The broker refuses a call before it looks at the arguments, and with these a write fails before it looks at the queue.
 * `removeMessage` has no such arguments, and its search could read a paged queue into memory.
 */
function probesOf(mbean: string): Record<string, JolokiaRequest> {
  return {
    browse: exec(mbean, 'browse', 1, 0, ''),
    listScheduledMessages: exec(mbean, 'listScheduledMessages'),
    moveMessage: { type: 'exec', mbean, operation: 'moveMessage(long,java.lang.String)', arguments: [-1, null] },
    moveMessages: exec(mbean, 'moveMessages', 1, '(', NOTHING, false, 1),
    removeMessages: exec(mbean, 'removeMessages', '('),
  };
}

/** On the dead-letter queue that addresses have unless they name another. */
export async function queuesFinding(node: ArtemisNode, { username }: ArtemisSettings): Promise<Finding> {
  try {
    const address = String((await effectiveSettings(node, NOTHING)).deadLetterAddress ?? '');
    const rows = address ? await queueRows(node, { field: 'address', value: address }) : [];
    const queue = rows.map(queueFrom).find((each) => each.address === address);
    if (!queue) return notChecked('The broker has no default dead-letter queue to try the rights on.');
    const { answers } = await node.query((mbeans) => probesOf(mbeans.queue(queue)));
    const denied = Object.keys(probesOf('')).filter((name) => answers[name] && isDenied(answers[name].reply));
    const [it, loss] = [`queue ${JSON.stringify(queue.name)}`, 'Taps work, but some work on dead letters does not.'];
    if (denied.length > 0) return warning(`The user may not call ${denied.join(', ')} on ${it}. ${loss}`, GRANT_RIGHTS);

    const roles = await rolesOf(node, username);
    const fix =
      'In etc/broker.xml, give a role of the user browse and consume on dead-letter addresses, and send on those that messages go to.';
    if (roles.length === 0)
      return notChecked(`Management is allowed on ${it}, but the broker does not tell the user's roles.`, fix);
    const grants = (await effectiveGrants(node, address)).filter(({ role }) => roles.includes(role));
    const lacking = NEEDED.filter((each) => !grants.some(({ permissions }) => permissions.includes(each)));
    if (lacking.length > 0) return warning(`The user lacks ${lacking.join(', ')} on ${it}. ${loss}`, fix);
    return passed(`The user may read and empty ${it}. A retry also needs SEND on the original address.`);
  } catch (error) {
    return notChecked(messageOf(error));
  }
}
