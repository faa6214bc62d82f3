import { TEXT_PROPERTIES } from '../../queues/sending/compose.ts';
import { builder, vendorInput } from '../builder.ts';
import { guardFields } from '../guards.ts';
import { HeaderTypeEnum } from '../messages/message.ts';
import { ACCEPTED_HAZARDS, mutation } from '../mutation.ts';

export const SENDING_NODE = 'The node to send through; unless given, the first active one that has the destination.';

export const destinationInput = vendorInput('DestinationInput', 'Where to send.');

const BodyInput = builder.inputType('BodyInput', {
  description: 'A body to send.',
  isOneOf: true,
  fields: (t) => ({
    text: t.string({ description: 'Text: a JMS text message on Artemis, UTF-8 on RabbitMQ.' }),
    base64: t.string({ description: 'Bytes.' }),
  }),
});

const HeaderInput = builder.inputType('HeaderInput', {
  description: 'A typed property to send.',
  fields: (t) => ({
    name: t.string({ required: true, description: 'Its name.' }),
    type: t.field({ type: HeaderTypeEnum, description: '`STRING` unless given.' }),
    value: t.string({ description: 'Spelt as its type says.' }),
  }),
});

const MessageInput = builder.inputType('MessageInput', {
  description: 'A message to send.',
  fields: (t) => ({
    body: t.field({ type: BodyInput, required: true, description: 'Its body.' }),
    headers: t.field({ type: [HeaderInput], description: 'Its properties.' }),
    ...Object.fromEntries(
      Object.entries(TEXT_PROPERTIES).map(([key, description]) => [key, t.string({ description })]),
    ),
    priority: t.int({ description: "From 0 to 255; the broker's default unless given." }),
    durable: t.boolean({ description: 'True unless given.' }),
  }),
});

mutation('sendMessage', {
  role: 'operator',
  description: "Sends one message as Tapline's broker user, and waits for the broker to accept it.",
  argument: 'The message.',
  input: {
    description: 'A message, and where to send it.',
    fields: (t) => ({
      broker: t.string({ required: true, description: "The broker's name." }),
      node: t.string({ description: SENDING_NODE }),
      to: t.field({ type: destinationInput.type, required: true, description: 'Where to.' }),
      message: t.field({ type: MessageInput, required: true, description: 'What.' }),
      acceptHazards: guardFields(t).acceptHazards,
    }),
  },
  run: (input, { sends, principal }) => sends.send(input, principal),
  plan: (input, { sends }) => sends.plan(input),
  success: {
    description: "The broker accepted the message. Queues' filters and diverts apply to it as to any other.",
    hazards: ACCEPTED_HAZARDS,
    fields: (t) => ({
      messageId: t.exposeString('messageId', { description: 'The id that it was sent with.' }),
      node: t.exposeString('node', { description: 'The node that took it.' }),
    }),
  },
});
