import { matchesAddress } from '../../../access/address-pattern.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { BrokerObject, Observed } from '../../../port/broker.ts';
import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { grantsPayload } from '../payloads.ts';
import { effectiveGrants, probeAddress, siblingAddress } from '../settings/effective.ts';
import type { Grant } from '../settings/grant.ts';
import { grantsBeyond, lostGrants, widenedGrants, withoutQuirks } from '../settings/grant-quirks.ts';
import type { OwnedSecuritySetting } from './model.ts';

const MAX_ADDRESSES_CHECKED = 2000;

function fieldsOf(grants: readonly Grant[]): [string, string][] {
  return grants.map(({ role, permissions }) => [`grants.${role}`, permissions.join(', ')]);
}

export function inWords(grants: readonly Grant[]): string {
  return grants.map(({ role, permissions }) => `${JSON.stringify(role)} (${permissions.join(', ')})`).join(', ');
}

export function* quirkHazards(grants: readonly Grant[]): Generator<Hazard> {
  const [lost, widened] = [lostGrants(grants), widenedGrants(grants)];
  const when = 'Artemis up to 2.40 does so at once, and 2.57 at its next reload or restart.';
  if (lost.length > 0) {
    yield hazard(
      'NOTICE',
      'VIEW_EDIT_LOST',
      `The broker drops these: ${inWords(lost)}. ${when} Only broker.xml can hold them.`,
    );
  }
  if (widened.length > 0) {
    yield hazard(
      'HARMFUL',
      'GRANT_WIDENED',
      `Where one role's name is part of another's, the broker mixes them up, and also grants: ${inWords(widened)}. ${when} Rename a role, or put this setting in broker.xml.`,
    );
  }
}

export async function observeSecuritySetting(
  node: ArtemisNode,
  { name, spec }: OwnedSecuritySetting,
): Promise<Observed> {
  const shown = await effectiveGrants(node, probeAddress(name, node.dialect.wildcards));
  const wanted: BrokerObject = {
    kind: 'SECURITY_SETTING',
    name,
    stage: 0,
    isMerged: true,
    spec: Object.fromEntries(fieldsOf(spec.grants)),
    payload: grantsPayload(spec.grants),
  };
  return {
    wanted: [wanted],
    found: [{ ...wanted, spec: Object.fromEntries(fieldsOf(withoutQuirks(shown, spec.grants))) }],
    hazards: [...quirkHazards(spec.grants)],
    effective: new Map(fieldsOf(shown)),
  };
}

/** Other matches that overlap this one show only at real addresses. Which of the two will win cannot be asked. */
async function overlapHazards(
  node: ArtemisNode,
  addresses: readonly string[],
  known: readonly Grant[],
): Promise<Hazard[]> {
  const checked = addresses.slice(0, MAX_ADDRESSES_CHECKED);
  const held = await Promise.all(checked.map((address) => effectiveGrants(node, address)));
  const atRisk = checked.filter((_, index) => grantsBeyond(held[index] ?? [], known).length > 0);
  const examples = atRisk
    .slice(0, 5)
    .map((address) => JSON.stringify(address))
    .join(', ');
  const doubts = [
    atRisk.length > 0 &&
      `Another match decides for ${atRisk.length} of its addresses now, such as ${examples}. Unless that one ranks higher, these roles lose what they have there: ${inWords(grantsBeyond(held.flat(), known))}.`,
    checked.length < addresses.length &&
      `Of its ${addresses.length} addresses, only ${checked.length} were checked for roles that would lose rights.`,
  ];
  return doubts.flatMap((doubt) => (doubt ? hazard('HARMFUL', 'LOCKS_OUT_ROLES', doubt) : []));
}

export async function preflightSecurityRemoval(
  node: ArtemisNode,
  { name, spec }: OwnedSecuritySetting,
): Promise<Hazard[]> {
  const sibling = siblingAddress(name, node.dialect.wildcards);
  const losing = grantsBeyond(spec.grants, sibling === null ? [] : await effectiveGrants(node, sibling));
  const message = `The wider matches around ${JSON.stringify(name)} do not grant these, so they are likely to be lost: ${inWords(losing)}.`;
  return losing.length > 0 ? [hazard('NOTICE', 'LOCKS_OUT_ROLES', message)] : [];
}

export async function preflightSecuritySetting(
  node: ArtemisNode,
  { name, spec }: OwnedSecuritySetting,
  isReplacement: boolean,
  ownRole: string,
): Promise<Hazard[]> {
  const [current, { answers }] = await Promise.all([
    effectiveGrants(node, probeAddress(name, node.dialect.wildcards)),
    node.query(({ broker }) => ({
      isSecured: read(broker, 'SecurityEnabled'),
      addresses: read(broker, 'AddressNames'),
    })),
  ]);
  const match = JSON.stringify(name);
  const hazards: Hazard[] = [];
  const granted = [...spec.grants, ...widenedGrants(spec.grants)];
  const losing = grantsBeyond(current, granted);
  if (losing.length > 0) {
    const own = losing.some(({ role }) => role === ownRole) ? ` ${JSON.stringify(ownRole)} is Tapline's own role.` : '';
    hazards.push(
      hazard(
        'HARMFUL',
        'LOCKS_OUT_ROLES',
        `The narrowest match alone decides, so under ${match} these roles lose what they have now: ${inWords(losing)}.${own} To keep them, grant them here too.`,
      ),
    );
  }
  if (!isReplacement) {
    const covered = answers.addresses
      .value<string[]>()
      .filter((each) => !each.startsWith(RESERVED_PREFIX) && matchesAddress(name, each, node.dialect.wildcards));
    hazards.push(...(await overlapHazards(node, covered, [...granted, ...losing])));
    const message = `A setting made over management replaces the whole entry for ${match}, and masks broker.xml's, later edits included.`;
    hazards.push(hazard('NOTICE', 'REPLACES_ENTRY', message));
  }
  if (!answers.isSecured.value<boolean>()) {
    hazards.push(hazard('NOTICE', 'SECURITY_DISABLED', 'The broker has security off, so it enforces no grant.'));
  }
  return hazards;
}
