import { type Hazard, hazard } from '../../model/hazard.ts';
import {
  isRabbitRouting,
  isRouting,
  isTap,
  noun,
  type Resource,
  type Routing,
  type Tap,
} from '../../model/resource.ts';
import type { Footprint, ResourceFacet, Survey } from '../port.ts';
import { misplaced } from '../steps.ts';
import { applyStep } from './apply.ts';
import { type Identities, readCluster, unlistedNodes } from './cluster.ts';
import { settingsDeadlock } from './deadlock.ts';
import { type DivertRow, divertFrom, listDiverts } from './diverts.ts';
import type { ArtemisNode } from './node.ts';
import { missingRights } from './rights.ts';
import { addressSettingFootprint, rehearseAddressSetting } from './routing/address-setting.ts';
import { divertFootprint, rehearseDivert } from './routing/divert.ts';
import {
  rehearseSecurityRemoval,
  rehearseSecuritySetting,
  securitySettingFootprint,
} from './routing/security-setting.ts';
import { validateRouting } from './routing/validate.ts';
import { unreadableBuffer } from './taps/readable.ts';
import { type Installation, surveyTaps } from './taps/survey.ts';
import { validateTap } from './taps/validate.ts';

function footprintOf(node: ArtemisNode, resource: Routing, diverts: Promise<DivertRow[]>): Promise<Footprint> {
  if (resource.kind === 'DIVERT') return divertFootprint(node, resource, diverts);
  return resource.kind === 'ADDRESS_SETTING'
    ? addressSettingFootprint(node, resource)
    : securitySettingFootprint(node, resource);
}

async function survey(
  node: ArtemisNode,
  installation: Installation,
  identities: Identities,
  resources: readonly Resource[],
): Promise<Survey> {
  const routing = resources.filter(isRouting);
  const diverts = listDiverts(node);
  const [taps, { facts, answers }, footprints] = await Promise.all([
    surveyTaps(node, installation, resources.filter(isTap)),
    node.query(readCluster),
    Promise.all(routing.map(async (resource) => ({ resource, footprint: await footprintOf(node, resource, diverts) }))),
    diverts,
  ]);
  const unlisted = unlistedNodes(answers, identities);
  for (const { hazards } of taps.footprints.values()) hazards.push(...unlisted);
  for (const { resource, footprint } of footprints) {
    if (!facts.PersistenceEnabled) {
      const message = `The broker has persistence off, so it does not keep this ${noun(resource.kind)} over a restart or reload. Put it in broker.xml, or set onDrift to REPAIR.`;
      footprint.hazards.push(hazard('NOTICE', 'NO_PERSISTENCE', message));
    }
    taps.footprints.set(resource.id, footprint);
  }
  for (const other of resources.filter(isRabbitRouting))
    taps.footprints.set(other.id, { wanted: [], found: [], hazards: [misplaced(other)] });
  return taps;
}

async function rehearseKind(
  node: ArtemisNode,
  resource: Tap | Routing,
  isReplacement: boolean,
  installation: Installation,
): Promise<Hazard[]> {
  switch (resource.kind) {
    case 'TAP':
      await node.amqp.probe();
      return unreadableBuffer(node, installation.id, resource);
    case 'DIVERT':
      return rehearseDivert(node, resource, isReplacement);
    case 'ADDRESS_SETTING':
      return [...(await rehearseAddressSetting(node, resource, isReplacement)), ...(await settingsDeadlock(node))];
    case 'SECURITY_SETTING':
      return rehearseSecuritySetting(node, resource, isReplacement, installation.tapRole);
  }
}

/** Taps, diverts and settings as the reconciler sees them. */
export function artemisResources(
  named: (node: string) => ArtemisNode,
  installation: Installation,
  identities: () => Identities,
): ResourceFacet {
  return {
    validate: (resource) =>
      isTap(resource)
        ? validateTap(resource.spec)
        : isRouting(resource)
          ? validateRouting(resource)
          : [misplaced(resource)],
    async rehearse(node, resource, previous) {
      if (isRabbitRouting(resource)) return [];
      if (resource.intent !== 'present')
        return resource.kind === 'SECURITY_SETTING' ? rehearseSecurityRemoval(named(node), resource) : [];
      const denial = await missingRights(named(node), resource.kind);
      const hazards = await rehearseKind(named(node), resource, previous !== null, installation);
      return denial ? [hazard('BLOCKING', 'MISSING_RIGHTS', denial), ...hazards] : hazards;
    },
    survey: (node, resources) => survey(named(node), installation, identities(), resources),
    async divert(node, name) {
      const row = (await listDiverts(named(node))).find(({ UniqueName }) => UniqueName === name);
      return row ? divertFrom(row) : null;
    },
    apply: (node, step) => applyStep(named(node), step),
  };
}
