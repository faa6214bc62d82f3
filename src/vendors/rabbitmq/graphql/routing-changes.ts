import type { InputFields } from '../../../graphql/builder.ts';
import { guardFields } from '../../../graphql/guards.ts';
import {
  adoptField,
  installed,
  installMutation,
  removed,
  removeMutation,
  routingFields,
} from '../../../graphql/resources/changes.ts';
import { bindingNamed, bindingRequest, namedInVhost, policyRequest } from '../routing/input.ts';
import { OwnedExchangeBindingType, OwnedPolicyType, OwnedQueueBindingType, PolicyTargetEnum } from './routing.ts';

export function placeFields(t: InputFields) {
  return {
    broker: t.string({ required: true, description: "The broker's name." }),
    vhost: t.string({ description: 'The vhost; `/` unless given.' }),
  };
}

function bindingFields(t: InputFields, to: 'exchange' | 'queue') {
  return {
    ...placeFields(t),
    source: t.string({ required: true, description: 'The exchange that messages come from.' }),
    destination: t.string({ required: true, description: `The ${to} that gets a copy of each that matches.` }),
    routingKey: t.string({ description: 'The binding key; empty unless given.' }),
    arguments: t.field({ type: 'JSON', description: 'An object, as a headers exchange needs.' }),
  };
}

export function installFields(t: InputFields) {
  return {
    ...routingFields(t),
    ...adoptField(t),
  };
}

export const RECORDED = 'It is recorded, and works once its state is `READY`.';

installMutation('installPolicy', {
  description: 'Creates a RabbitMQ policy, or replaces one that Tapline owns. Running it again undoes any drift.',
  argument: 'The policy.',
  input: {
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
  },
  read: (input) => policyRequest(input),
  success: installed(OwnedPolicyType, RECORDED),
  recorded: ['pattern', 'applyTo', 'priority', 'adopt'],
});

removeMutation('removePolicy', {
  description: 'Removes a policy that Tapline owns. The next that matches applies in its place.',
  argument: 'Which policy.',
  input: {
    description: 'Which policy to take off its broker.',
    fields: (t) => ({
      ...placeFields(t),
      name: t.string({ required: true, description: 'Its name in the vhost.' }),
      ...guardFields(t),
    }),
  },
  read: (input) => namedInVhost('POLICY', input),
  success: removed(),
});

installMutation('installExchangeBinding', {
  description: "Binds one RabbitMQ exchange to another: RabbitMQ's divert. Running it again undoes any drift.",
  argument: 'The binding.',
  input: {
    description: 'A binding from one exchange to another. Another key or other arguments make another binding.',
    fields: (t) => ({ ...bindingFields(t, 'exchange'), ...installFields(t) }),
  },
  read: (input) => bindingRequest('EXCHANGE_BINDING', input),
  success: installed(OwnedExchangeBindingType, RECORDED),
  recorded: ['destination', 'adopt'],
});

removeMutation('removeExchangeBinding', {
  description: 'Removes an exchange binding that Tapline owns.',
  argument: 'Which binding.',
  input: {
    description: 'Which exchange binding to take off its broker.',
    fields: (t) => ({ ...bindingFields(t, 'exchange'), ...guardFields(t) }),
  },
  read: (input) => bindingNamed('EXCHANGE_BINDING', input),
  success: removed(),
  recorded: ['destination'],
});

installMutation('installBinding', {
  description: 'Binds a RabbitMQ queue to an exchange. Running it again undoes any drift.',
  argument: 'The binding.',
  input: {
    description: 'A binding from an exchange to a queue. Another key or other arguments make another binding.',
    fields: (t) => ({ ...bindingFields(t, 'queue'), ...installFields(t) }),
  },
  read: (input) => bindingRequest('QUEUE_BINDING', input),
  success: installed(OwnedQueueBindingType, RECORDED),
  recorded: ['destination', 'adopt'],
});

removeMutation('removeBinding', {
  description: "Removes a queue's binding that Tapline owns. The queue keeps its messages.",
  argument: 'Which binding.',
  input: {
    description: "Which queue's binding to take off its broker.",
    fields: (t) => ({ ...bindingFields(t, 'queue'), ...guardFields(t) }),
  },
  read: (input) => bindingNamed('QUEUE_BINDING', input),
  success: removed(),
  recorded: ['destination'],
});
