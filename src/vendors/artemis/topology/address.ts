import { type Hazard, hazard } from '../../../model/hazard.ts';
import { counted } from '../../../model/plural.ts';
import type { BrokerObject, Observed, Step } from '../../../port/broker.ts';
import type { RoutingType } from '../inventory/model.ts';
import type { ArtemisNode } from '../node.ts';
import { Survey } from '../survey.ts';
import type { OwnedAddress } from './model.ts';
import { addressRemovalHazards, requireCovered } from './removal.ts';

async function typesInUse(survey: Survey, name: string, dropped: readonly RoutingType[]): Promise<Hazard[]> {
  const queues = (await survey.queuesOn(name)).filter(({ routingType }) =>
    dropped.includes(routingType as RoutingType),
  );
  const message = `The address ${JSON.stringify(name)} has ${counted(queues.length, `${dropped} queue`)}, so it cannot lose that routing type. Keep it in \`routingTypes\`.`;
  return queues.length > 0 ? [hazard('BLOCKING', 'ADDRESS_IN_USE', message)] : [];
}

export async function observeAddress(survey: Survey, { name, spec, acceptedHazards }: OwnedAddress): Promise<Observed> {
  const row = await survey.address(name);
  const object = (routingTypes: RoutingType[]): BrokerObject => ({
    kind: 'ADDRESS',
    name,
    stage: 0,
    spec: { routingTypes: routingTypes.toSorted() },
    payload: acceptedHazards,
  });
  const dropped = row?.RoutingTypes.filter((type) => !spec.routingTypes.includes(type)) ?? [];
  return {
    wanted: [object(spec.routingTypes)],
    found: row ? [object(row.RoutingTypes)] : [],
    hazards: dropped.length > 0 ? await typesInUse(survey, name, dropped) : [],
  };
}

export async function applyAddress(node: ArtemisNode, { action, object }: Step, installationId: string): Promise<void> {
  const { name, spec, payload: accepted = [] } = object;
  if (action !== 'remove') return node.write(`${action}Address`, name, String(spec.routingTypes));
  const hazards = await addressRemovalHazards(new Survey(node), name, installationId);
  requireCovered(hazards, accepted);
  // Without force, the broker itself refuses if a queue has come since.
  return node.write('deleteAddress', name, hazards.length > 0);
}
