import type { Declared } from '../../../model/resource.ts';
import type { BridgeItem } from '../inventory/model.ts';
import { chosenRoutingName } from '../routing/divert-model.ts';
import { type DivertRow, divertFrom } from '../routing/read-diverts.ts';
import type { AddressRow, Survey } from '../survey.ts';
import { bridgeDefinition } from './bridge.ts';
import { queueDefinition } from './queue.ts';

// What a node has, as the specs that would describe it.

type Named = Pick<Declared, 'kind' | 'name'>;
type Running = Named & Pick<Declared, 'spec'>;

const MAX_INT = 2 ** 31 - 1;

function specOf(definition: object | null | undefined): Declared['spec'] | null {
  return definition ? ({ ...definition, onDrift: 'REPORT' } as Declared['spec']) : null;
}

function addressDefinition({ RoutingTypes }: AddressRow): object {
  return { routingTypes: RoutingTypes.toSorted() };
}

function divertDefinition(row: DivertRow): object {
  const { name, ...divert } = divertFrom(row);
  return { ...divert, routingName: chosenRoutingName({ ...divert, name }) };
}

export async function runningSpec(survey: Survey, { kind, name }: Named): Promise<Declared['spec'] | null> {
  switch (kind) {
    case 'ADDRESS':
      return survey.address(name).then((row) => specOf(row && addressDefinition(row)));
    case 'ARTEMIS_QUEUE':
      return survey.queue(name).then((row) => specOf(row && queueDefinition(row)));
    case 'BRIDGE':
      return survey.bridge(name).then((item) => specOf(item && bridgeDefinition(item)));
    case 'DIVERT':
      return survey
        .diverts()
        .then((diverts) => diverts.named(name))
        .then((row) => specOf(row && divertDefinition(row)));
    default:
      return null;
  }
}

/** Of those that a client's connection or the broker has for itself, and those that no spec describes, it has none. */
export async function lasting(survey: Survey): Promise<Running[]> {
  const [addresses, queues, diverts, bridges] = await Promise.all([
    survey.addresses(),
    survey.queues(),
    survey.diverts(),
    survey.bridges(),
  ]);
  const names = new Set(bridges.map(({ name }) => name));
  // With a concurrency above 1, the bridge `b` shows as `b-0`, `b-1` and so on.
  const isWorker = (name: string): boolean =>
    /-\d+$/.test(name) && ['0', '1'].every((number) => names.has(name.replace(/\d+$/, number)));
  const isPlain = (item: BridgeItem): boolean => !item.transformer && !item.discoveryGroup && !isWorker(item.name);
  const running = (kind: Declared['kind'], name: string, definition: object): Running =>
    ({ kind, name, spec: specOf(definition) }) as Running;
  return [
    ...addresses
      .filter((row) => !row.Temporary && !row.Internal && row.RoutingTypes.length > 0)
      .map((row) => running('ADDRESS', row.Address, addressDefinition(row))),
    ...queues
      .filter((row) => row.temporary !== 'true' && row.internalQueue !== 'true' && Number(row.ringSize) <= MAX_INT)
      // A client's subscription that is not durable ends with that client.
      .filter((row) => row.durable === 'true' || row.routingType === 'ANYCAST')
      .map((row) => running('ARTEMIS_QUEUE', row.name, queueDefinition(row))),
    ...diverts.rows
      .filter((row) => !row.RetroactiveResource)
      .map((row) => running('DIVERT', row.UniqueName, divertDefinition(row))),
    ...bridges.filter(isPlain).map((item) => running('BRIDGE', item.name, bridgeDefinition(item))),
  ];
}
