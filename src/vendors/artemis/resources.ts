import { type Hazard, hazard } from '../../model/hazard.ts';
import { isTap, noun, type Resource, type Tap } from '../../model/resource.ts';
import { RESERVED_PREFIX } from '../../model/tap.ts';
import type { Observation, Observed, ResourceFacet } from '../../port/broker.ts';
import { misplaced } from '../../port/steps.ts';
import { applyStep } from './apply.ts';
import { type Identities, readCluster, unlistedNodes } from './cluster.ts';
import { conflictsAmong } from './conflicts.ts';
import type { Dialect } from './dialect.ts';
import { unknownWildcards, unsafeForDiverts, unsafeForTaps } from './dialect-hazards.ts';
import type { ArtemisNode } from './node.ts';
import { endsOf } from './places.ts';
import { missingRights } from './rights.ts';
import { observeAddressSetting, preflightAddressSetting } from './routing/address-setting.ts';
import { divertObserver, preflightDivert } from './routing/divert.ts';
import { isRouting, type Routing } from './routing/model.ts';
import {
  observeSecuritySetting,
  preflightSecurityRemoval,
  preflightSecuritySetting,
} from './routing/security-setting.ts';
import { validateRouting } from './routing/validate.ts';
import { settingsDeadlock } from './settings/deadlock.ts';
import { Survey } from './survey.ts';
import { filterChangeHazards, validateTap } from './taps/hazards.ts';
import { type Installation, observeTaps } from './taps/observe.ts';
import { unreadableBuffer } from './taps/readable.ts';
import { applyAddress, observeAddress } from './topology/address.ts';
import type { Bridges } from './topology/bridge.ts';
import { isTopology, type Topology } from './topology/model.ts';
import { applyQueue, observeQueue, preflightQueue } from './topology/queue.ts';
import { addressRemovalHazards, queueRemovalHazards } from './topology/removal.ts';
import { lasting, runningSpec } from './topology/running.ts';
import { validateTopology } from './topology/validate.ts';

type Named = Routing | Topology;

function isNamed(resource: Resource): resource is Named {
  return isRouting(resource) || isTopology(resource);
}

function observerOf(node: ArtemisNode, all: readonly Named[], bridges: Bridges): (one: Named) => Promise<Observed> {
  const survey = new Survey(node, all.length);
  const observeDivert = divertObserver(
    survey,
    all.filter((each) => each.kind === 'DIVERT'),
  );
  return (resource) => {
    switch (resource.kind) {
      case 'DIVERT':
        return observeDivert(resource);
      case 'ADDRESS_SETTING':
        return observeAddressSetting(node, resource);
      case 'SECURITY_SETTING':
        return observeSecuritySetting(node, resource);
      case 'ADDRESS':
        return observeAddress(survey, resource);
      case 'ARTEMIS_QUEUE':
        return observeQueue(survey, resource);
      case 'BRIDGE':
        return bridges.observe(survey, resource);
    }
  };
}

async function observe(
  node: ArtemisNode,
  installation: Installation,
  identities: Identities,
  bridges: Bridges,
  resources: readonly Resource[],
  wantsUnmatched = false,
): Promise<Observation> {
  const named = resources.filter(isNamed);
  const observedOf = observerOf(node, named, bridges);
  const [taps, { facts, answers }, byResource] = await Promise.all([
    wantsUnmatched || resources.some(isTap)
      ? observeTaps(node, installation, resources.filter(isTap))
      : ({ byResource: new Map(), unmatched: [] } as Observation),
    node.query(readCluster),
    Promise.all(named.map(async (resource) => ({ resource, observed: await observedOf(resource) }))),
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
  for (const other of resources.filter((each) => !isTap(each) && !isNamed(each)))
    taps.byResource.set(other.id, { wanted: [], found: [], hazards: [misplaced(other)] });
  return taps;
}

async function preflightKind(
  node: ArtemisNode,
  resource: Tap | Named,
  previous: Resource | null,
  installation: Installation,
  bridges: Bridges,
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
    case 'ADDRESS':
      return [];
    case 'ARTEMIS_QUEUE':
      return preflightQueue(new Survey(node), resource);
    case 'BRIDGE':
      return bridges.preflight(new Survey(node), resource, previous);
  }
}

async function preflightRemoval(node: ArtemisNode, resource: Resource, { id }: Installation): Promise<Hazard[]> {
  if (resource.kind === 'SECURITY_SETTING') return preflightSecurityRemoval(node, resource);
  if (resource.kind === 'ARTEMIS_QUEUE') return queueRemovalHazards(new Survey(node), resource.name);
  return resource.kind === 'ADDRESS' ? addressRemovalHazards(new Survey(node), resource.name, id) : [];
}

function addressesOf(resource: Tap | Named): string[] {
  if (isTap(resource)) return [resource.spec.source.artemis?.address ?? ''];
  if (resource.kind === 'ARTEMIS_QUEUE') return [resource.spec.address];
  return resource.kind === 'DIVERT' ? endsOf(resource.spec) : [resource.name];
}

/** All that Tapline can own on Artemis, as the reconciler sees it. */
export function artemisResources(
  named: (node: string) => ArtemisNode,
  installation: Installation,
  identities: () => Identities,
  dialect: () => Dialect,
  bridges: Bridges,
): ResourceFacet {
  function validate(resource: Resource): Hazard[] {
    if (!isTap(resource) && !isNamed(resource)) return [misplaced(resource)];
    const known = dialect();
    const unknown = known.wasAsked ? unknownWildcards(known, addressesOf(resource)) : [];
    if (unknown.length > 0) return unknown;
    if (isTap(resource)) return validateTap(resource.spec, known.wildcards);
    if (isRouting(resource)) return validateRouting(resource, known.wildcards);
    const ofPassword = resource.kind === 'BRIDGE' ? bridges.passwordHazards(resource.spec.passwordEnv) : [];
    return [...validateTopology(resource, known.wildcards), ...ofPassword];
  }

  return {
    validate,
    async preflight(node, resource, previous) {
      if (!isTap(resource) && !isNamed(resource)) return [];
      if (resource.intent !== 'present') return preflightRemoval(named(node), resource, installation);
      const { facts } = await named(node).query(() => ({}));
      const unsafe =
        resource.kind === 'TAP' ? unsafeForTaps(facts) : resource.kind === 'DIVERT' ? unsafeForDiverts(facts) : [];
      if (unsafe.length > 0) return unsafe;
      const denial = await missingRights(named(node), resource.kind);
      const hazards = await preflightKind(named(node), resource, previous, installation, bridges);
      return denial ? [hazard('BLOCKING', 'MISSING_RIGHTS', denial), ...hazards] : hazards;
    },
    observe: (node, ...asked) => observe(named(node), installation, identities(), bridges, ...asked),
    conflicts: conflictsAmong,
    running: (node, which) => runningSpec(new Survey(named(node)), which),
    adoptable: async (node) =>
      (await lasting(new Survey(named(node)))).filter(
        (each) => !each.name.startsWith(RESERVED_PREFIX) && validate(each as Resource).length === 0,
      ),
    apply(node, step) {
      const { kind, name } = step.object;
      if (kind === 'ARTEMIS_QUEUE') return applyQueue(named(node), step);
      if (kind === 'BRIDGE') return bridges.apply(named(node), step);
      // A tap has addresses too, which go with it whatever they hold.
      const isDeclared = kind === 'ADDRESS' && !name.startsWith(RESERVED_PREFIX);
      return isDeclared ? applyAddress(named(node), step, installation.id) : applyStep(named(node), step);
    },
  };
}
