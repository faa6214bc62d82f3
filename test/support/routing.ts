import { expect, onTestFinished } from 'vitest';
import { subscribeWs } from './graphql.ts';

const HAZARDS = 'hazards { code severity message }';
const DRIFT = 'drift { node kind name field expected actual }';
const RESOURCE = `id kind name generation installedBy reason adoptedAt driftNotice
  status { state detail ${HAZARDS} ${DRIFT} lastRepair { ${DRIFT} } }`;
const CHANGES = 'changes { node field before after }';
const INSTALLED = `resource { ${RESOURCE} } ${HAZARDS}`;
const REMOVED = `removed { kind name node } pending { kind name node } ${HAZARDS}`;

const SELECTIONS = {
  installDivert: INSTALLED,
  adoptDivert: INSTALLED,
  adoptResource: INSTALLED,
  removeDivert: REMOVED,
  installAddressSetting: `${INSTALLED} ${CHANGES}`,
  removeAddressSetting: `${REMOVED} ${CHANGES}`,
  installSecuritySetting: `${INSTALLED} ${CHANGES}`,
  removeSecuritySetting: `${REMOVED} ${CHANGES}`,
  installPolicy: INSTALLED,
  removePolicy: REMOVED,
  installExchangeBinding: INSTALLED,
  removeExchangeBinding: REMOVED,
  installExchange: INSTALLED,
  removeExchange: REMOVED,
  installQueue: INSTALLED,
  removeQueue: REMOVED,
  installBinding: INSTALLED,
  removeBinding: REMOVED,
  release: 'runtimeEntryCleared',
};

export const READY = { resource: { status: { state: 'READY', detail: null, drift: [] } } };

export const codesOf = ({ hazards }) => hazards.map(({ severity, code }) => `${severity} ${code}`);

/** Every mutation of diverts and settings by its name, on the broker `main`, and the ways to read the records. */
export function routingOf({ url, data }) {
  const mutations = Object.entries(SELECTIONS).map(([name, selection]) => {
    const type = name[0].toUpperCase() + name.slice(1);
    const query = `mutation ($input: ${type}Input!) { result: ${name}(input: $input) {
      ... on Failure { code message field ${HAZARDS} } ... on ${type}Success { ${selection} } } }`;
    return [name, async (input) => (await data(query, { input: { broker: 'main', ...input } })).result];
  });
  const owned = async (name?: string) =>
    (await data(`query ($name: String) { ownedResources(name: $name) { nodes { ${RESOURCE} } } }`, { name }))
      .ownedResources.nodes;

  return {
    ...Object.fromEntries(mutations),
    owned,
    statusOf: async (name: string) => (await owned(name))[0]?.status,

    async plan(mutation: string, input) {
      const query = `query ($change: ChangeInput!) { plan(change: $change) { steps { description } ${HAZARDS} } }`;
      const { plan } = await data(query, { change: { [mutation]: { broker: 'main', ...input } } });
      return { steps: plan.steps.map(({ description }) => description), hazards: plan.hazards };
    },

    /** The events for a resource that exists; the first is its present status. */
    async watchStatus(name: string) {
      const query = `subscription ($name: String) {
        statusChanged(name: $name, initial: true) { forgotten resource { ${RESOURCE} } } }`;
      const stream = subscribeWs(url, query, { name });
      onTestFinished(stream.close);
      await expect.poll(() => stream.results.length, { interval: 5 }).toBeGreaterThan(0);
      return () =>
        stream.results.map(({ data: { statusChanged } }) => ({
          forgotten: statusChanged.forgotten,
          ...statusChanged.resource.status,
        }));
    },
  };
}
