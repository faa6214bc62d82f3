import { needs } from '../../../graphql/access/rules.ts';
import { builder, type Types } from '../../../graphql/builder.ts';
import { HazardType, orFailure, resultOf } from '../../../graphql/failure.ts';
import { guardFields } from '../../../graphql/guards.ts';
import { HAZARDS, removalResult, routingFields } from '../../../graphql/resources/results.ts';
import type { Installed } from '../../../reconcile/changes/changes.ts';
import { bindingNamed, bindingWish, policyNamed, policyWish } from '../routing/input.ts';
import type { RabbitRouting } from '../routing/model.ts';
import { OwnedExchangeBindingType, OwnedPolicyType, PolicyTargetEnum } from './routing.ts';

type Fields = PothosSchemaTypes.InputFieldBuilder<Types, 'InputObject'>;

function placeFields(t: Fields) {
  return {
    broker: t.string({ required: true, description: "The broker's name." }),
    vhost: t.string({ description: 'The vhost; `/` unless given.' }),
  };
}

function bindingFields(t: Fields) {
  return {
    ...placeFields(t),
    source: t.string({ required: true, description: 'The exchange that messages come from.' }),
    destination: t.string({ required: true, description: 'The exchange that gets a copy of each that matches.' }),
    routingKey: t.string({ description: 'The binding key; empty unless given.' }),
    arguments: t.field({ type: 'JSON', description: 'An object, as a headers exchange needs.' }),
  };
}

function installFields(t: Fields) {
  return {
    ...routingFields(t),
    adopt: t.boolean({ description: 'Takes over what somebody else made under this name, in place of a `CONFLICT`.' }),
  };
}

export const InstallPolicyInput = builder.inputType('InstallPolicyInput', {
  description: "A policy's whole spec. What is left out goes back to its default.",
  fields: (t) => ({
    ...placeFields(t),
    name: t.string({ required: true, description: 'Unique in its vhost.' }),
    pattern: t.string({ required: true, description: 'A regular expression for names. It is not anchored.' }),
    definition: t.field({
      type: 'JSON',
      required: true,
      description: 'An object such as `{ "message-ttl": 60000 }`. Keys with a dash need a variable.',
    }),
    applyTo: t.field({ type: PolicyTargetEnum, description: '`ALL` unless given.' }),
    priority: t.int({ description: 'Of those that match, only the highest applies; 0 unless given.' }),
    ...installFields(t),
  }),
});

export const RemovePolicyInput = builder.inputType('RemovePolicyInput', {
  description: 'Which policy to take off its broker.',
  fields: (t) => ({
    ...placeFields(t),
    name: t.string({ required: true, description: 'Its name in the vhost.' }),
    ...guardFields(t),
  }),
});

export const InstallExchangeBindingInput = builder.inputType('InstallExchangeBindingInput', {
  description: 'A binding from one exchange to another. Another key or other arguments make another binding.',
  fields: (t) => ({ ...bindingFields(t), ...installFields(t) }),
});

export const RemoveExchangeBindingInput = builder.inputType('RemoveExchangeBindingInput', {
  description: 'Which exchange binding to take off its broker.',
  fields: (t) => ({ ...bindingFields(t), ...guardFields(t) }),
});

function installResult<Kept extends RabbitRouting>(name: string, type: PothosSchemaTypes.ObjectRef<Types, Kept>) {
  const success = builder.objectRef<Installed<Kept>>(`${name}Success`).implement({
    description: 'It is recorded, and works once its state is `READY`.',
    fields: (t) => ({
      resource: t.field({
        type,
        description: 'Its record, with its spec and status.',
        resolve: ({ resource }) => resource as never,
      }),
      hazards: t.field({ type: [HazardType], description: HAZARDS, resolve: ({ hazards }) => hazards }),
    }),
  });
  return resultOf(`${name}Result`, success);
}

const InstallPolicyResult = installResult('InstallPolicy', OwnedPolicyType);
const InstallBindingResult = installResult('InstallExchangeBinding', OwnedExchangeBindingType);
const RemovePolicyResult = removalResult('RemovePolicy', false);
const RemoveBindingResult = removalResult('RemoveExchangeBinding', false);

builder.mutationFields((t) => ({
  installPolicy: t.field({
    ...needs(
      'operator',
      'Creates a RabbitMQ policy, or replaces one that Tapline owns. Running it again undoes any drift.',
    ),
    type: InstallPolicyResult,
    args: { input: t.arg({ type: InstallPolicyInput, required: true, description: 'The policy.' }) },
    resolve: (_root, { input }, { routings, principal }) =>
      orFailure(() => routings.install(policyWish(input), principal)),
  }),
  removePolicy: t.field({
    ...needs('operator', 'Removes a policy that Tapline owns. The next that matches applies in its place.'),
    type: RemovePolicyResult,
    args: { input: t.arg({ type: RemovePolicyInput, required: true, description: 'Which policy.' }) },
    resolve: (_root, { input }, { routings, principal }) =>
      orFailure(() => routings.remove(policyNamed(input), principal)),
  }),
  installExchangeBinding: t.field({
    ...needs(
      'operator',
      "Binds one RabbitMQ exchange to another: RabbitMQ's divert. Running it again undoes any drift.",
    ),
    type: InstallBindingResult,
    args: { input: t.arg({ type: InstallExchangeBindingInput, required: true, description: 'The binding.' }) },
    resolve: (_root, { input }, { routings, principal }) =>
      orFailure(() => routings.install(bindingWish(input), principal)),
  }),
  removeExchangeBinding: t.field({
    ...needs('operator', 'Removes an exchange binding that Tapline owns.'),
    type: RemoveBindingResult,
    args: { input: t.arg({ type: RemoveExchangeBindingInput, required: true, description: 'Which binding.' }) },
    resolve: (_root, { input }, { routings, principal }) =>
      orFailure(() => routings.remove(bindingNamed(input), principal)),
  }),
}));
