import { Failure, messageOf } from '../../../model/failure.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { type Finding, failed, notChecked, passed, warning } from '../../../port/diagnosis.ts';
import type { ArtemisSettings } from '../config.ts';
import { addressesStarting } from '../inventory/addresses.ts';
import { listBridges } from '../inventory/bridges.ts';
import { readPattern } from '../inventory/patterns.ts';
import { listQueues } from '../inventory/queues.ts';
import { exec } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { lacking, type Probes, probesFor, UPGRADE, unusableAmong } from '../rights.ts';
import { listDiverts } from '../routing/read-diverts.ts';

/** No address, queue or connection has this name. */
export const NOTHING = `${RESERVED_PREFIX}doctor`;
const named = (field: string): string => JSON.stringify({ field, operation: 'EQUALS', value: NOTHING });

const READS: Probes = {
  getAddressSettingsAsJSON: [NOTHING],
  getRolesAsJSON: [NOTHING],
  listBindingsForAddress: [NOTHING],
  listQueues: [named('name'), 1, 1],
};

const USEFUL: Probes = {
  listNetworkTopology: [],
  listConnections: [named('connectionID'), 1, 1],
  closeConnectionWithID: [NOTHING],
};

export const GRANT_RIGHTS =
  'Give the user a role that etc/management.xml allows this for, `amq` on a stock broker, and see that no <deny> in etc/jolokia-access.xml covers it.';

/** Each rejects if the user is shown less than the broker has. */
async function readLists(node: ArtemisNode): Promise<void> {
  await Promise.all([readPattern(node, addressesStarting('')), listQueues(node), listDiverts(node), listBridges(node)]);
}

export async function rightsFinding(node: ArtemisNode): Promise<Finding> {
  const probes = { ...probesFor(node.dialect), ...READS, ...USEFUL };
  try {
    const { denied, missing } = await unusableAmong(node, probes);
    if (missing.length > 0) return failed(lacking(missing), UPGRADE);
    const refusal = `The user may not call ${denied.join(', ')}.`;
    if (denied.some((name) => !(name in USEFUL))) return failed(refusal, GRANT_RIGHTS);
    await readLists(node);
    if (denied.length === 0) {
      return passed(
        `None of the ${Object.keys(probes).length} operations that taps and routing need is refused, and every list is whole.`,
      );
    }
    const loss =
      'Taps work, but on a cluster they may stay DEGRADED, and Tapline may be slow to take over from a silent gateway.';
    return warning(`${refusal} ${loss}`, GRANT_RIGHTS);
  } catch (error) {
    const isSteady = error instanceof Failure && error.code !== 'BROKER_UNREACHABLE';
    return failed(
      messageOf(error),
      isSteady ? GRANT_RIGHTS : 'See that the broker is running steadily, and try again.',
    );
  }
}

/** Only the properties files can be asked. Empty if they do not tell. */
export function rolesOf(node: ArtemisNode, username: string): Promise<string[]> {
  return node
    .query(({ broker }) => ({ users: exec(broker, 'listUser', username) }))
    .then(({ answers }) => answers.users.json<{ roles: string[] }[]>().flatMap((each) => each.roles))
    .catch((): string[] => []);
}

/** Trying the role out would take a tap queue. */
export async function tapRoleFinding(node: ArtemisNode, { username, tapRole }: ArtemisSettings): Promise<Finding> {
  const [user, role, roles] = [JSON.stringify(username), JSON.stringify(tapRole), await rolesOf(node, username)];
  if (roles.includes(tapRole)) return passed(`User ${user} has the role ${role}, which reads tap queues.`);
  if (roles.length === 0) {
    return notChecked(
      `The broker does not tell the roles of user ${user}: it is not in the properties files, or may not call listUser.`,
      `See for yourself that it has the role ${role}.`,
    );
  }
  return failed(
    `The broker's roles file gives user ${user} only ${roles.join(', ')}. Unless another login module or a role mapping adds ${role}, it cannot read tap queues.`,
    `Add ${user} to the role ${role} in etc/artemis-roles.properties, or set \`tapRole\` to a role that only this user has.`,
  );
}
