import { mutate, type Refusal } from '../api/mutate.ts';
import { graphql } from '../generated/gql.ts';
import type { ChangedValueFragment, InstallAddressSettingInput } from '../generated/graphql.ts';
import type { Input } from './draft.ts';
import type { InstallMutation } from './kinds.ts';

graphql(`
  fragment ChangedValue on EffectiveChange { node field before after }
  fragment DriftFacts on Drift { node kind name field expected actual }
  fragment Owned on OwnedResource {
    id kind name generation set reason driftNotice
    status { state detail drift { ...DriftFacts } lastRepair { at drift { ...DriftFacts } } }
  }
`);

export const OwnedRecord = graphql(`
  query OwnedRecord($broker: String!, $kind: ResourceKind!, $name: String!) {
    ownedResources(broker: $broker, kind: $kind, name: $name) {
      nodes {
        ...Owned installInput installedAt installedBy adoptedAt acceptedHazards
        status { hazards { ...HazardFacts } }
        ... on OwnedDivert {
          brokerXml brokerXmlNotes brokerProperties brokerPropertiesNotes
          spec { address forwardingAddress filter exclusive routingType routingName transformer { className } onDrift }
        }
        ... on OwnedAddressSetting { brokerXml brokerXmlNotes brokerProperties brokerPropertiesNotes }
        ... on OwnedSecuritySetting { brokerXml brokerXmlNotes brokerProperties brokerPropertiesNotes }
        ... on OwnedAddress { brokerXml brokerXmlNotes }
        ... on OwnedArtemisQueue { brokerXml brokerXmlNotes }
        ... on OwnedBridge { brokerXml brokerXmlNotes }
      }
    }
  }
`);

const INSTALLS = {
  installDivert: graphql(`
    mutation InstallDivert($input: InstallDivertInput!) {
      installDivert(input: $input) { __typename ...Refusal ... on InstallDivertSuccess { resource { name } } }
    }
  `),
  installAddressSetting: graphql(`
    mutation InstallAddressSetting($input: InstallAddressSettingInput!) {
      installAddressSetting(input: $input) { __typename ...Refusal ... on InstallAddressSettingSuccess { resource { name } changes { ...ChangedValue } } }
    }
  `),
  installSecuritySetting: graphql(`
    mutation InstallSecuritySetting($input: InstallSecuritySettingInput!) {
      installSecuritySetting(input: $input) { __typename ...Refusal ... on InstallSecuritySettingSuccess { resource { name } changes { ...ChangedValue } } }
    }
  `),
  installAddress: graphql(`
    mutation InstallAddress($input: InstallAddressInput!) {
      installAddress(input: $input) { __typename ...Refusal ... on InstallAddressSuccess { resource { name } } }
    }
  `),
  installQueue: graphql(`
    mutation InstallQueue($input: InstallQueueInput!) {
      installQueue(input: $input) { __typename ...Refusal ... on InstallQueueSuccess { resource { name } } }
    }
  `),
  installBridge: graphql(`
    mutation InstallBridge($input: InstallBridgeInput!) {
      installBridge(input: $input) { __typename ...Refusal ... on InstallBridgeSuccess { resource { name } } }
    }
  `),
  installExchange: graphql(`
    mutation InstallExchange($input: InstallExchangeInput!) {
      installExchange(input: $input) { __typename ...Refusal ... on InstallExchangeSuccess { resource { name } } }
    }
  `),
  installBinding: graphql(`
    mutation InstallBinding($input: InstallBindingInput!) {
      installBinding(input: $input) { __typename ...Refusal ... on InstallBindingSuccess { resource { name } } }
    }
  `),
  installExchangeBinding: graphql(`
    mutation InstallExchangeBinding($input: InstallExchangeBindingInput!) {
      installExchangeBinding(input: $input) { __typename ...Refusal ... on InstallExchangeBindingSuccess { resource { name } } }
    }
  `),
  installPolicy: graphql(`
    mutation InstallPolicy($input: InstallPolicyInput!) {
      installPolicy(input: $input) { __typename ...Refusal ... on InstallPolicySuccess { resource { name } } }
    }
  `),
} satisfies Record<InstallMutation, unknown>;

interface Installed {
  resource: { name: string };
  changes?: ChangedValueFragment[];
}

/** A form is built from the schema while the page runs, so only the gateway can check its input. */
export function install(mutation: InstallMutation, input: Input): Promise<{ success?: Installed; failure?: Refusal }> {
  const document = INSTALLS[mutation] as typeof INSTALLS.installAddressSetting;
  return mutate(document, { input: input as InstallAddressSettingInput });
}
