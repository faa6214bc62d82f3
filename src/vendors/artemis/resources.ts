import { type Hazard, hazard } from '../../model/hazard.ts';
import { isTap, noun, type Resource, type Tap } from '../../model/resource.ts';
import type { Observation, Observed, ResourceFacet } from '../../port/broker.ts';
import { misplaced } from '../../port/steps.ts';
import { applyStep } from './apply.ts';
import { type Identities, readCluster, unlistedNodes } from './cluster.ts';
import type { ArtemisNode } from './node.ts';
import { missingRights } from './rights.ts';
import { observeAddressSetting, preflightAddressSetting } from './routing/address-setting.ts';
import { observeDivert, preflightDivert } from './routing/divert.ts';
import { chosenRoutingName } from './routing/divert-model.ts';
import { isRouting, type Routing } from './routing/model.ts';
import { type DivertRow, divertFrom, listDiverts } from './routing/read-diverts.ts';
import {
  observeSecuritySetting,
  preflightSecurityRemoval,
  preflightSecuritySetting,
} from './routing/security-setting.ts';
import { validateRouting } from './routing/validate.ts';
import { settingsDeadlock } from './settings/deadlock.ts';
import { validateTap } from './taps/hazards.ts';
import { type Installation, observeTaps } from './taps/observe.ts';
import { unreadableBuffer } from './taps/readable.ts';

function observedOf(node: ArtemisNode, resource: Routing, diverts: Promise<DivertRow[]>): Promise<Observed> {
  if (resource.kind === 'DIVERT') return observeDivert(node, resource, diverts);
  return resource.kind === 'ADDRESS_SETTING'
    ? observeAddressSetting(node, resource)
    : observeSecuritySetting(node, resource);
}

async function observe(
  node: ArtemisNode,
  installation: Installation,
  identities: Identities,
  resources: readonly Resource[],
): Promise<Observation> {
  const routing = resources.filter(isRouting);
  const diverts = listDiverts(node);
  const [taps, { facts, answers }, byResource] = await Promise.all([
    observeTaps(node, installation, resources.filter(isTap)),
    node.query(readCluster),
    Promise.all(routing.map(async (resource) => ({ resource, observed: await observedOf(node, resource, diverts) }))),
    diverts,
  ]);
  const unlisted = unlistedNodes(answers, identities);
  for (const { hazards } of taps.byResource.values()) hazards.push(...unlisted);
  for (const { resource, observed } of byResource) {
    if (!facts.PersistenceEnabled) {
      const message = `The broker has persistence off, so it does not keep this ${noun(resource.kind)} over a restart or reload. Put it in broker.xml, or set onDrift to REPAIR.`;
      observed.hazards.push(hazard('NOTICE', 'NO_PERSISTENCE', message));
    }
    taps.byResource.set(resource.id, observed);
  }
  for (const other of resources.filter((each) => !isTap(each) && !isRouting(each)))
    taps.byResource.set(other.id, { wanted: [], found: [], hazards: [misplaced(other)] });
  return taps;
}

async function preflightKind(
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
      return preflightDivert(node, resource, isReplacement);
    case 'ADDRESS_SETTING':
      return [...(await preflightAddressSetting(node, resource, isReplacement)), ...(await settingsDeadlock(node))];
    case 'SECURITY_SETTING':
      return preflightSecuritySetting(node, resource, isReplacement, installation.tapRole);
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
    async preflight(node, resource, previous) {
      if (!isTap(resource) && !isRouting(resource)) return [];
      if (resource.intent !== 'present')
        return resource.kind === 'SECURITY_SETTING' ? preflightSecurityRemoval(named(node), resource) : [];
      const denial = await missingRights(named(node), resource.kind);
      const hazards = await preflightKind(named(node), resource, previous !== null, installation);
      return denial ? [hazard('BLOCKING', 'MISSING_RIGHTS', denial), ...hazards] : hazards;
    },
    observe: (node, resources) => observe(named(node), installation, identities(), resources),
    async running(node, { kind, name }) {
      const row = kind === 'DIVERT' && (await listDiverts(named(node))).find(({ UniqueName }) => UniqueName === name);
      if (!row) return null;
      const { name: _, ...divert } = divertFrom(row);
      return { ...divert, routingName: chosenRoutingName({ ...divert, name }), onDrift: 'REPORT' };
    },
    apply: (node, step) => applyStep(named(node), step),
  };
}
