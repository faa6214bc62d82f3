import { HAZARD_CODES } from '../../src/model/hazard.ts';

export const EXPORTS = 'brokerXml brokerXmlNotes brokerProperties brokerPropertiesNotes';

/** Installs a `Divert`, an `AddressSetting` or a `SecuritySetting`, whatever its hazards. */
export async function install(client, kind: string, input) {
  const mutation = `mutation ($input: Install${kind}Input!) {
    result: install${kind}(input: $input) { ... on Failure { message } }
  }`;
  const variables = { input: { broker: 'main', acceptHazards: Object.keys(HAZARD_CODES), ...input } };
  const { result } = await client.data(mutation, variables);
  if (result.message) throw new Error(result.message);
}
