import { isDeepStrictEqual } from 'node:util';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { remember } from '../../../model/memo.ts';
import { hasWildcard } from '../../../model/wildcards.ts';
import type { BrokerObject, Observed } from '../../../port/broker.ts';
import { fixedChanges } from '../apply.ts';
import { exec, read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { divertPayload } from '../payloads.ts';
import { Survey } from '../survey.ts';
import { DIVERT_STAGE } from '../taps/recipe.ts';
import { type DivertSurroundings, divertHazards, starvedTaps } from './divert-hazards.ts';
import type { DivertIndex } from './divert-index.ts';
import { chosenRoutingName, type Divert } from './divert-model.ts';
import type { OwnedDivert } from './model.ts';
import { DivertBindings, divertFrom, readBindings } from './read-diverts.ts';

/** A spec is shown in plans, logs and drift, and a transformer's properties may be secrets: it only says if they agree. */
function asObject(divert: Divert, wanted: Divert, isBound: boolean): BrokerObject {
  const { name, transformer, ...definition } = divert;
  const agree = isDeepStrictEqual(transformer?.properties ?? {}, wanted.transformer?.properties ?? {});
  const spec = {
    ...definition,
    routingName: chosenRoutingName(divert),
    transformer: transformer?.className ?? null,
    transformerProperties: agree ? 'those of the spec' : 'others',
    isBound,
  };
  return { kind: 'DIVERT', name, stage: DIVERT_STAGE, spec, anchor: divert.address, payload: divertPayload(divert) };
}

function divertOf({ name, spec: { onDrift: _, ...definition } }: OwnedDivert): Divert {
  return { name, ...definition };
}

/** What several diverts have in common is read and worked out once. */
export function divertObserver(
  survey: Survey,
  all: readonly OwnedDivert[],
): (divert: OwnedDivert) => Promise<Observed> {
  const links = all.map(({ spec }) => ({ Address: spec.address, ForwardingAddress: spec.forwardingAddress }));
  const loops = remember((diverts: DivertIndex) => diverts.leadingToLoops(links));
  const boundTo = remember(async (address: string): Promise<Pick<Set<string>, 'has'>> => {
    const source = await survey.address(address);
    if (source) return new Set(source.BindingNames);
    const { answers } = await survey.pooled.query((mbeans) => readBindings(mbeans, address));
    return new DivertBindings(answers, (await survey.diverts()).rows);
  });
  return async (resource) => {
    const wanted = divertOf(resource);
    const [diverts, facts, source, target, sourceSettings, targetSettings] = await Promise.all([
      survey.diverts(),
      survey.facts(),
      survey.address(wanted.address),
      survey.address(wanted.forwardingAddress),
      survey.settings(wanted.address),
      survey.settings(wanted.forwardingAddress),
    ]);
    const row = diverts.named(wanted.name);
    // The source's bindings say nothing of a divert on another address, or on a pattern.
    const isBound =
      row?.Address !== wanted.address ||
      hasWildcard(wanted.address, facts.wildcards) ||
      (await boundTo(wanted.address)).has(wanted.name);
    const surroundings: DivertSurroundings = {
      ...{ facts, diverts, target, sourceSettings, targetSettings },
      mayLoop: loops(diverts).has(wanted.forwardingAddress),
      sourceBindings: source?.BindingNames ?? null,
    };
    return {
      wanted: [asObject(wanted, wanted, true)],
      found: row ? [asObject(divertFrom(row), wanted, isBound)] : [],
      hazards: [...divertHazards(wanted, surroundings)],
    };
  };
}

export async function preflightDivert(
  node: ArtemisNode,
  resource: OwnedDivert,
  isReplacement: boolean,
): Promise<Hazard[]> {
  const named = JSON.stringify({ field: 'name', operation: 'EQUALS', value: resource.name });
  const survey = new Survey(node);
  const [{ rows }, { wanted, found }, { answers }] = await Promise.all([
    survey.diverts(),
    divertObserver(survey, [resource])(resource),
    node.query((mbeans) => ({
      queues: exec(mbeans.broker, 'listQueues', named, 1, 1),
      namesake: read(mbeans.address(resource.name), 'Address'),
    })),
  ]);
  const name = JSON.stringify(resource.name);
  const hazards = starvedTaps(divertOf(resource), rows);
  if (answers.queues.json<{ count: number }>().count > 0) {
    hazards.push(
      hazard(
        'BLOCKING',
        'NAME_TAKEN',
        `A queue is named ${name}, and diverts share their names with queues. Choose another name.`,
      ),
    );
  }
  const { address, forwardingAddress } = resource.spec;
  if (
    found.length === 0 &&
    ([address, forwardingAddress].includes(resource.name) || answers.namesake.optional() !== null)
  ) {
    const message = `${name} is also an address. No queue can have a divert's name, so producers who need one made under it would fail. Choose another name.`;
    hazards.push(hazard('HARMFUL', 'NAMED_LIKE_ADDRESS', message));
  }
  const fixed = isReplacement && wanted[0] && found[0] ? fixedChanges(wanted[0], found[0], node.dialect) : [];
  if (fixed.length > 0) {
    hazards.push(
      hazard(
        'HARMFUL',
        'DIVERT_RECREATED',
        `The broker cannot change ${fixed.join(', ')} of ${name} in place, so the divert is destroyed and made again. What is sent in that moment is not diverted. To avoid that, install the new one under another name first.`,
      ),
    );
  }
  return hazards;
}
