import { isDeepStrictEqual } from 'node:util';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import { hasWildcard } from '../../../model/wildcards.ts';
import type { BrokerObject, Observed } from '../../../port/broker.ts';
import { fixedChanges } from '../apply.ts';
import { exec, read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { divertPayload } from '../payloads.ts';
import { effectiveSettings } from '../settings/effective.ts';
import { DIVERT_STAGE } from '../taps/recipe.ts';
import { type DivertSurroundings, divertHazards, starvedTaps } from './divert-hazards.ts';
import { chosenRoutingName, type Divert } from './divert-model.ts';
import type { OwnedDivert } from './model.ts';
import { DivertBindings, type DivertRow, divertFrom, listDiverts, readBindings } from './read-diverts.ts';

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

/** `listing` is shared, so that many diverts cost one read of it. */
export async function observeDivert(
  node: ArtemisNode,
  resource: OwnedDivert,
  listing: Promise<DivertRow[]>,
): Promise<Observed> {
  const wanted = divertOf(resource);
  const [rows, { facts, answers }, sourceSettings, targetSettings] = await Promise.all([
    listing,
    node.query((mbeans) => ({
      ...readBindings(mbeans, wanted.address),
      target: read(mbeans.address(wanted.forwardingAddress), ['RoutingTypes', 'BindingNames']),
    })),
    effectiveSettings(node, wanted.address),
    effectiveSettings(node, wanted.forwardingAddress),
  ]);
  const row = rows.find(({ UniqueName }) => UniqueName === wanted.name);
  // The bindings that were read say nothing of a divert on another address, or on a pattern.
  const isBound =
    row?.Address !== wanted.address ||
    hasWildcard(wanted.address, facts.wildcards) ||
    new DivertBindings(answers, rows).has(wanted.name);
  const surroundings: DivertSurroundings = {
    facts,
    others: rows.filter((other) => other !== row),
    sourceBindings: answers.bindingNames.optional<string[]>(),
    target: answers.target.optional(),
    sourceSettings,
    targetSettings,
  };
  return {
    wanted: [asObject(wanted, wanted, true)],
    found: row ? [asObject(divertFrom(row), wanted, isBound)] : [],
    hazards: [...divertHazards(wanted, surroundings)],
  };
}

export async function preflightDivert(
  node: ArtemisNode,
  resource: OwnedDivert,
  isReplacement: boolean,
): Promise<Hazard[]> {
  const named = JSON.stringify({ field: 'name', operation: 'EQUALS', value: resource.name });
  const listing = listDiverts(node);
  const [rows, { wanted, found }, { answers }] = await Promise.all([
    listing,
    observeDivert(node, resource, listing),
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
