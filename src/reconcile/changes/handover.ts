import { applySteps, type NodeTarget, RECONCILER } from '../../access/broker-writes.ts';
import { Scope } from '../../access/grant.ts';
import { Failure } from '../../model/failure.ts';
import { type Hazard, harmfulCodes, hazard } from '../../model/hazard.ts';
import { checkName, type Maybe } from '../../model/input.ts';
import type { Principal } from '../../model/principal.ts';
import { type Declared, noun, WRITTEN } from '../../model/resource.ts';
import type { Broker, Observed } from '../../port/broker.ts';
import { activeNodes, type Inspection } from '../../port/fleet.ts';
import { resourceKind, vendorOf } from '../../port/registry.ts';
import type { Plan } from '../../port/steps.ts';
import { adoptableOn } from '../adoptable.ts';
import { appliedOn } from '../apply-state.ts';
import { driftOf, effectiveChanges } from '../drift.ts';
import { isPlaced } from '../owned.ts';
import { planSteps } from '../plan.ts';
import { distinctHazards } from '../status/status.ts';
import { type ChangesParts, claimed, describeUndoing, type Installed } from './changes.ts';
import {
  partsWithin,
  requireNameWithin,
  requireRecordWithin,
  requireRunningWithin,
  requireSpecWithin,
} from './grant-checks.ts';
import type { RoutingInput } from './input.ts';
import { preflight, usableFacet } from './preflight.ts';
import { type Draft, draftOf } from './record.ts';
import { asRemoved } from './removal.ts';
import { type RoutingName, requireOwned } from './routings.ts';

export interface AdoptInput extends RoutingInput {
  kind: Declared['kind'];
  name: string;
  /** Takes only what the broker lists as adoptable, so that the spec is known to describe all of it. */
  isListed?: boolean;
}

export interface ReleaseInput extends RoutingName {
  /** The operator's file, as evidence that the runtime entry can go. */
  brokerXml?: Maybe<string>;
}

export interface Released {
  resource: Declared;
  isEntryCleared: boolean;
  hazards: Hazard[];
}

const FILE_TAKES_OVER = hazard(
  'NOTICE',
  'STILL_LIVE',
  'The values stay live until the next reload or restart. Then the broker.xml on the broker decides, and Tapline cannot see whether that is the file you gave. Make sure that it is deployed.',
);

async function observedOn({ facet, node }: NodeTarget, resource: Declared): Promise<Observed> {
  return (await facet.observe(node, [resource])).byResource.get(resource.id) as Observed;
}

/** Removes a setting's runtime entry. True if its values stayed, as they do where the loaded file has the match. */
async function clearEntry(target: NodeTarget, resource: Declared): Promise<boolean> {
  const before = await observedOn(target, resource);
  await applySteps(target, planSteps([], before.found));
  const after = await observedOn(target, resource);
  return effectiveChanges(target.node, before, after).length === 0 || driftOf(target.node, after).length === 0;
}

/** Moves an object into Tapline's records, or out of them, while it goes on working. */
export class Handover {
  readonly #parts: ChangesParts;
  readonly #scope: Scope;

  constructor(parts: ChangesParts, scope = Scope.EVERYTHING) {
    this.#scope = scope;
    this.#parts = parts;
  }

  within(scope: Scope): Handover {
    return new Handover(partsWithin(this.#parts, scope), scope);
  }

  async planAdoption(input: AdoptInput, actor: Principal): Promise<Plan> {
    const { fleet } = this.#parts;
    const { hazards } = await this.#adoption(input, await fleet.inspect(fleet.require(input.broker)), actor);
    return { steps: [], hazards };
  }

  /** Takes it as it is. Where nodes disagree, the first one's is the spec and the rest is drift. */
  async adopt(input: AdoptInput, actor: Principal): Promise<Installed<Declared>> {
    const { fleet, records, reconciler } = this.#parts;
    const inspection = await fleet.inspect(fleet.require(input.broker));
    return reconciler.exclusively(input.broker, async () => {
      const { next, existing, hazards } = await this.#adoption(input, inspection, actor);
      await (existing ? records.replace(next) : records.create(next));
      const { resource } = await reconciler.reconcile(next, inspection, RECONCILER);
      return { resource: resource as Declared, hazards, changes: [] };
    });
  }

  async planRelease(input: ReleaseInput): Promise<Plan> {
    const { fleet, records } = this.#parts;
    const resource = await requireOwned(records, input, this.#scope);
    if (!this.#clearsEntry(resource, input)) return { steps: [], hazards: [] };
    const broker = fleet.require(resource.broker);
    const { steps } = await preflight(broker, await fleet.inspect(broker), asRemoved(resource, 'erased'));
    return { steps, hazards: [FILE_TAKES_OVER] };
  }

  /** Without the operator's file it needs no broker. */
  async release(input: ReleaseInput, actor: Principal): Promise<Released> {
    requireNameWithin(this.#scope, input);
    const { records, reconciler } = this.#parts;
    return reconciler.exclusively(input.broker, async () => {
      const resource = await requireOwned(records, input, this.#scope);
      const isEntryCleared = this.#clearsEntry(resource, input);
      if (isEntryCleared) await this.#yieldToFile(resource, actor);
      await reconciler.forget(resource);
      return { resource, isEntryCleared, hazards: isEntryCleared ? [FILE_TAKES_OVER] : [] };
    });
  }

  async #adoption(
    input: AdoptInput,
    inspection: Inspection,
    actor: Principal,
  ): Promise<Draft<Declared> & { hazards: Hazard[] }> {
    const { fleet, records, reconciler } = this.#parts;
    const { kind, name } = input;
    if (!input.isListed) checkName('name', name);
    const broker = fleet.require(input.broker);
    const active = activeNodes(broker, inspection);
    const running = await this.#runningSpec(broker, inspection, input);
    if (!running) {
      const which = `${noun(kind)} named ${JSON.stringify(name)}${input.isListed ? ' that can be adopted' : ''}`;
      throw new Failure('NOT_FOUND', `The broker has no ${which}.`, { field: 'name' });
    }

    await requireRunningWithin(this.#scope, fleet, { broker: broker.name, kind, name });
    const existing = await records.routing(broker.name, kind, name);
    requireRecordWithin(this.#scope, existing);
    const spec = { ...running, onDrift: input.onDrift ?? existing?.spec.onDrift ?? 'REPORT' };
    if (/\\u(?:0000|d[89a-f])/.test(JSON.stringify(spec).replaceAll('\\\\', ''))) {
      throw new Failure('REFUSED', `The ${noun(kind)} holds NUL or half of a surrogate pair, which the store cannot.`);
    }
    const wanted = { kind, name, spec };
    requireSpecWithin(this.#scope, broker.name, wanted);
    const { next } = draftOf<Declared>(wanted, input, existing, actor);
    const observed = await Promise.all(
      reconciler.targets(broker, inspection, actor.id).map((target) => observedOn(target, next)),
    );
    const hazards = distinctHazards(observed.flatMap((each) => each.hazards));
    const adopted = {
      ...next,
      // What it does to production, it did before.
      acceptedHazards: [...new Set([...next.acceptedHazards, ...harmfulCodes(hazards)])],
      adoptedAt: existing && isPlaced(existing) ? existing.adoptedAt : new Date(),
      status: { ...next.status, nodes: next.status.nodes.filter(({ node }) => !active.includes(node)) },
    };
    return { next: claimed(adopted, inspection, next.generation), existing, hazards };
  }

  async #runningSpec(broker: Broker, inspection: Inspection, input: AdoptInput): Promise<Maybe<Declared['spec']>> {
    const facet = usableFacet(broker);
    if (!input.isListed)
      return (await Promise.all(activeNodes(broker, inspection).map((node) => facet.running?.(node, input)))).find(
        Boolean,
      );
    const listed = await adoptableOn(broker, inspection);
    const found = listed.find(({ kind, name }) => kind === input.kind && name === input.name);
    // What lies outside the grant is answered like what does not exist.
    return found && this.#scope.coversResource(found as Declared) ? found.spec : null;
  }

  /** Checks the evidence. Where the file wins by itself, there is nothing to clear. */
  #clearsEntry(resource: Declared, { brokerXml }: ReleaseInput): boolean {
    if (typeof brokerXml !== 'string') return false;
    const { file } = resourceKind(resource.kind);
    const vendor = vendorOf(this.#parts.fleet.require(resource.broker).kind);
    if (!file || !(resource.kind in vendor.resourceKinds))
      throw new Failure('UNSUPPORTED', 'This broker has no broker.xml.', { field: 'brokerXml' });
    const obstacle = file.whyNotIn(brokerXml, resource);
    if (!obstacle) return file.isHidden;
    throw new Failure('REFUSED', `The file does not hold this ${noun(resource.kind)} as it is recorded. ${obstacle}`, {
      field: 'brokerXml',
    });
  }

  async #yieldToFile(resource: Declared, actor: Principal): Promise<void> {
    const { fleet, records, reconciler } = this.#parts;
    const broker = fleet.require(resource.broker);
    const inspection = await fleet.inspect(broker);
    const active = activeNodes(broker, inspection);
    const identities = inspection.nodes.filter(({ name }) => active.includes(name)).map(({ identity }) => identity);
    const unread = resource.status.nodes.find(
      ({ node, identity, applied }) =>
        applied !== undefined && !active.includes(node) && !identities.includes(identity),
    );
    if (unread)
      throw new Failure(
        'BROKER_UNREACHABLE',
        `Node ${unread.node} has the entry too, and cannot be reached. Nothing was changed.`,
      );

    // Recorded first: if anything fails from here on, the next pass writes the entry again.
    const nodes = resource.status.nodes.map((node) =>
      node.applied === undefined ? node : { ...node, applied: WRITTEN },
    );
    const unsure = { ...resource, status: { ...resource.status, nodes } };
    await records.replace(unsure);
    for (const target of reconciler.targets(broker, inspection, actor.id)) {
      if (appliedOn(resource.status, target.node, target.identity) === null || (await clearEntry(target, resource)))
        continue;
      const undone = await reconciler.reconcile(unsure, inspection, actor.id);
      throw new Failure(
        'REFUSED',
        `Without the runtime entry, node ${target.node} lost the values, so it has not loaded this file. ${describeUndoing(undone)} Deploy the file, let the broker reload, and release again.`,
        { field: 'brokerXml' },
      );
    }
  }
}
