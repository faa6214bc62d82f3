import { builder, describedEnum } from '../../../graphql/builder.ts';
import { Node } from '../../../graphql/node.ts';
import { OwnedResource } from '../../../graphql/resources/owned.ts';
import { DriftPolicy } from '../../../graphql/resources/status.ts';
import type { OwnedBinding, OwnedPolicy } from '../routing/model.ts';
import { POLICY_TARGETS } from '../routing/model.ts';

export const PolicyTargetEnum = describedEnum(
  'PolicyApplyTo',
  'What a policy that Tapline installs applies to.',
  POLICY_TARGETS,
);

export const ON_DRIFT = 'What Tapline does about a change made by hand.';

const PolicySpec = builder.objectRef<OwnedPolicy['spec']>('PolicySpec').implement({
  description: 'What was asked for, with the defaults filled in.',
  fields: (t) => ({
    vhost: t.exposeString('vhost', { description: 'Its vhost.' }),
    name: t.exposeString('policy', { description: 'Its name there.' }),
    pattern: t.exposeString('pattern', { description: 'The names that it applies to.' }),
    applyTo: t.expose('applyTo', { type: PolicyTargetEnum, description: 'The kinds that it applies to.' }),
    priority: t.exposeInt('priority', { description: 'Of those that match, only the highest applies.' }),
    definition: t.expose('definition', { type: 'JSON', description: 'Its keys and values.' }),
    onDrift: t.expose('onDrift', { type: DriftPolicy, description: ON_DRIFT }),
  }),
});

export const OwnedPolicyType = builder.objectRef<OwnedPolicy>('OwnedPolicy').implement({
  description: 'The record of a RabbitMQ policy that Tapline made or adopted.',
  interfaces: [Node, OwnedResource],
  fields: (t) => ({ spec: t.expose('spec', { type: PolicySpec, description: 'What was asked for.' }) }),
});

function bindingType(name: string, to: 'exchange' | 'queue') {
  const Spec = builder.objectRef<OwnedBinding['spec']>(`${name}Spec`).implement({
    description: 'What was asked for, with the defaults filled in.',
    fields: (t) => ({
      vhost: t.exposeString('vhost', { description: 'Its vhost.' }),
      source: t.exposeString('source', { description: 'The exchange that messages come from.' }),
      destination: t.exposeString('destination', { description: `The ${to} that they go to.` }),
      routingKey: t.exposeString('routingKey', { description: 'The binding key.' }),
      arguments: t.expose('arguments', { type: 'JSON', description: 'Its arguments.' }),
      onDrift: t.expose('onDrift', { type: DriftPolicy, description: ON_DRIFT }),
    }),
  });
  return builder.objectRef<OwnedBinding>(`Owned${name}`).implement({
    description: `The record of an exchange-to-${to} binding that Tapline made or adopted.`,
    interfaces: [Node, OwnedResource],
    fields: (t) => ({ spec: t.expose('spec', { type: Spec, description: 'What was asked for.' }) }),
  });
}

export const OwnedExchangeBindingType = bindingType('ExchangeBinding', 'exchange');
export const OwnedQueueBindingType = bindingType('QueueBinding', 'queue');
