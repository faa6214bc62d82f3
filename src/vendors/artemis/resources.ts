import { type Hazard, hazard } from '../../model/hazard.ts';
import { isTap, noun, type Resource, type Tap } from '../../model/resource.ts';
import type { Observation, Observed, ResourceFacet } from '../../port/broker.ts';
import { misplaced } from '../../port/steps.ts';
import { applyStep } from './apply.ts';
import { type Identities, readCluster, unlistedNodes } from './cluster.ts';
import type { Dialect } from './dialect.ts';
import { unknownWildcards, unsafeForDiverts, unsafeForTaps } from './dialect-hazards.ts';
import type { ArtemisNode } from './node.ts';
import { endsOf } from './places.ts';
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
import { filterChangeHazards, validateTap } from './taps/hazards.ts';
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
  previous: Resource | null,
  installation: Installation,
): Promise<Hazard[]> {
  const isReplacement = previous !== null;
  switch (resource.kind) {
    case 'TAP':
      await node.amqp.probe();
      return [
        ...(await unreadableBuffer(node, installation.id, resource)),
        ...filterChangeHazards(node.dialect, resource, previous),
      ];
    case 'DIVERT':
      return preflightDivert(node, resource, isReplacement);
    case 'ADDRESS_SETTING':
      return [
        ...(await preflightAddressSetting(node, resource, previous?.kind === resource.kind ? previous : null)),
        ...(await settingsDeadlock(node)),
      ];
    case 'SECURITY_SETTING':
      return preflightSecuritySetting(node, resource, isReplacement, installation.tapRole);
  }
}

function addressesOf(resource: Tap | Routing): string[] {
  if (isTap(resource)) return [resource.spec.source.artemis?.address ?? ''];
  return resource.kind === 'DIVERT' ? endsOf(resource.spec) : [resource.name];
}

/** Taps, diverts and settings as the reconciler sees them. */
export function artemisResources(
  named: (node: string) => ArtemisNode,
  installation: Installation,
  identities: () => Identities,
  dialect: () => Dialect,
): ResourceFacet {
  return {
    validate(resource) {
      if (!isTap(resource) && !isRouting(resource)) return [misplaced(resource)];
      const known = dialect();
      const unknown = known.wasAsked ? unknownWildcards(known, addressesOf(resource)) : [];
      if (unknown.length > 0) return unknown;
      return isTap(resource) ? validateTap(resource.spec, known.wildcards) : validateRouting(resource, known.wildcards);
    },
    async preflight(node, resource, previous) {
      if (!isTap(resource) && !isRouting(resource)) return [];
      if (resource.intent !== 'present')
        return resource.kind === 'SECURITY_SETTING' ? preflightSecurityRemoval(named(node), resource) : [];
      const { facts } = await named(node).query(() => ({}));
      const unsafe =
        resource.kind === 'TAP' ? unsafeForTaps(facts) : resource.kind === 'DIVERT' ? unsafeForDiverts(facts) : [];
      if (unsafe.length > 0) return unsafe;
      const denial = await missingRights(named(node), resource.kind);
      const hazards = await preflightKind(named(node), resource, previous, installation);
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
