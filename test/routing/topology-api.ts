import { jolokia } from '../support/clients/management.ts';
import { routingOf } from '../support/routing.ts';

const HAZARDS = 'hazards { code severity message }';
const XML = ['OwnedAddress', 'OwnedArtemisQueue', 'OwnedBridge'].map((type) => `... on ${type} { brokerXml }`);
const INSTALLED = `resource { kind generation adoptedAt status { state detail drift { field } } ...Xml } ${HAZARDS}`;
const REMOVED = 'removed { kind name } pending { kind name }';

const SELECTIONS = {
  ...{ installAddress: INSTALLED, installQueue: INSTALLED, installBridge: INSTALLED },
  ...{ removeAddress: REMOVED, removeQueue: REMOVED, removeBridge: REMOVED },
  ...{ pauseQueue: 'queue { paused }', resumeQueue: 'queue { paused }' },
};

/** `routingOf`, with the mutations of addresses, queues and bridges. */
export function topologyOf(gateway) {
  const mutations = Object.entries(SELECTIONS).map(([name, selection]) => {
    const type = name[0].toUpperCase() + name.slice(1);
    const fragment = selection === INSTALLED ? `fragment Xml on OwnedResource { ${XML.join(' ')} }` : '';
    const query = `mutation ($input: ${type}Input!) { result: ${name}(input: $input) {
      ... on Failure { code message field ${HAZARDS} } ... on ${type}Success { ${selection} } } } ${fragment}`;
    return [name, async (input) => (await gateway.data(query, { input: { broker: 'main', ...input } })).result];
  });
  return { ...routingOf(gateway), ...Object.fromEntries(mutations) };
}

const WHERE = {
  queue: (name) => `queue="${name}",*`,
  bridge: (name) => `component=bridges,name="${name}",*`,
  address: (name) => `component=addresses,address="${name}",broker=*`,
};

/** The attributes of its MBean; null if it has none. */
export async function onBroker(broker, kind: keyof typeof WHERE, name: string) {
  const [mbean] = await jolokia(broker, { type: 'search', mbean: `org.apache.activemq.artemis:${WHERE[kind](name)}` });
  return mbean ? jolokia(broker, { type: 'read', mbean }) : null;
}
