import { randomUUID } from 'node:crypto';
import { sendAmqp } from './clients/amqp.ts';
import { createAnycastQueue, exec, jolokia } from './clients/management.ts';
import { CONTRACT } from './contract.ts';
import { type ArtemisEndpoints, uniqueName } from './servers.ts';

const S = 'java.lang.String';

/** The numbers from `first` to `last`, as text. */
export function numbers(first: number, last: number): string[] {
  return Array.from({ length: last - first + 1 }, (_, index) => String(first + index));
}

/** Durable messages whose bodies are the numbers. Rejects if any send fails. */
export function sendNumbers(broker: ArtemisEndpoints, address: string, first: number, last: number, fields = {}) {
  return sendAmqp(
    broker,
    address,
    numbers(first, last).map((body) => ({ body, durable: true, ...fields })),
  );
}

/** A production address with its queue. */
export async function newQueue(broker: ArtemisEndpoints, name = uniqueName('orders')): Promise<string> {
  await createAnycastQueue(broker, name);
  return name;
}

/** A production topic with one durable subscription. */
export async function durableSubscription(
  broker: ArtemisEndpoints,
  address: string,
  name = `${address}.sub`,
): Promise<void> {
  const queue = { name, address, 'routing-type': 'MULTICAST', 'auto-create-address': true };
  await exec(broker, `createQueue(${S})`, JSON.stringify(queue));
}

/** Calls an operation of a queue's own MBean. */
export async function execOnQueue(broker: ArtemisEndpoints, queue: string, operation: string, ...args: unknown[]) {
  const [mbean] = await jolokia(broker, { type: 'search', mbean: `org.apache.activemq.artemis:queue="${queue}",*` });
  return jolokia(broker, { type: 'exec', mbean, operation, arguments: args });
}

/** The names that a tap has on its one node, from its `brokerObjects`. */
export function namesOf(tap) {
  const named = (kind) => tap.brokerObjects.filter((object) => object.kind === kind).map(({ name }) => name);
  const [address, counter] = named('ADDRESS');
  return { address, counter, queue: named('QUEUE')[0], diverts: named('DIVERT') };
}

/** What all the names of a gateway's taps start with. */
export async function prefixOf(gateway): Promise<string> {
  const { plan } = await gateway.data(CONTRACT.Plan, { change: { installTap: gateway.tapInput('any') } });
  return /tapline\.\w+\./.exec(plan.steps[0].description)[0];
}

/** What an operator might do in the console. */
export function byHand(broker: ArtemisEndpoints) {
  const takesJson = broker.version >= '2.38';
  const createByPosition = ({ name, address, exclusive = false, 'transformer-configuration': transformer, ...rest }) =>
    exec(
      broker,
      `createDivert(${[S, S, S, S, 'boolean', S, S, 'java.util.Map', S]})`,
      ...[
        name,
        rest['routing-name'] ?? randomUUID(),
        address,
        rest['forwarding-address'],
        exclusive,
        rest['filter-string'] ?? null,
      ],
      ...[transformer?.['class-name'] ?? null, transformer?.properties ?? {}, rest['routing-type'] ?? 'STRIP'],
    );
  return {
    createDivert: (divert) =>
      takesJson ? exec(broker, `createDivert(${S})`, JSON.stringify(divert)) : createByPosition(divert),
    // After the older form, a broker fails to start again.
    updateDivert: (divert) =>
      takesJson
        ? exec(broker, `updateDivert(${S})`, JSON.stringify(divert))
        : exec(
            broker,
            `updateDivert(${[S, S, S, S, 'java.util.Map', S]})`,
            ...[
              divert.name,
              divert['forwarding-address'],
              divert['filter-string'] ?? null,
              null,
              null,
              divert['routing-type'] ?? 'STRIP',
            ],
          ),
    destroyDivert: (name) => exec(broker, `destroyDivert(${S})`, name),
    destroyQueue: (name) => exec(broker, `destroyQueue(${S},boolean)`, name, true),
    deleteAddress: (name) => exec(broker, `deleteAddress(${S},boolean)`, name, true),
    addSettings: (match, values) => exec(broker, `addAddressSettings(${S},${S})`, match, JSON.stringify(values)),
    removeSettings: (match) => exec(broker, `removeAddressSettings(${S})`, match),
    removeRoles: (match) => exec(broker, `removeSecuritySettings(${S})`, match),
    settings: async (address) => JSON.parse(await exec(broker, `getAddressSettingsAsJSON(${S})`, address)),
    roles: async (address) =>
      JSON.parse(await exec(broker, `getRolesAsJSON(${S})`, address)).sort((a, b) => a.name.localeCompare(b.name)),
    reload: () => exec(broker, 'reloadConfigurationFile()'),
  };
}
