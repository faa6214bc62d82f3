import { REPLAY_HEADERS } from '../../model/replay.ts';
import { TEXT_PROPERTIES } from '../../queues/sending/compose.ts';
import { MAX_SENT, type SentMany } from '../../queues/sending/sends.ts';
import { builder, type InputFields, vendorInput } from '../builder.ts';
import { guardFields } from '../guards.ts';
import { BodyKind, HeaderTypeEnum } from '../messages/message.ts';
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

function messageFields(t: InputFields) {
  return {
    body: t.field({ type: BodyInput, required: true, description: 'Its body.' }),
    headers: t.field({ type: [HeaderInput], description: 'Its properties.' }),
    ...Object.fromEntries(
      Object.entries(TEXT_PROPERTIES).map(([key, description]) => [key, t.string({ description })]),
    ),
    priority: t.int({ description: "From 0 to 255; the broker's default unless given." }),
    durable: t.boolean({ description: 'True unless given.' }),
  };
}

const MessageInput = builder.inputType('MessageInput', { description: 'A message to send.', fields: messageFields });

const RecordedInput = builder.inputType('RecordedMessageInput', {
  description: 'A message from a recording or an export. It gets no id or time that it did not have.',
  fields: (t) => ({
    ...messageFields(t),
    messageId: t.string({ description: 'Its id.' }),
    reference: t.string({ required: true, description: `Goes in the header \`${REPLAY_HEADERS.original}\`.` }),
    bodyKind: t.field({ type: BodyKind, required: true, description: 'What its body is.' }),
    brokerHeaders: t.field({ type: [HeaderInput], description: 'Only those that say how to read it are sent.' }),
    routingKey: t.string({ description: 'On RabbitMQ, its key, unless `to` has one.' }),
    messageIdType: t.field({ type: HeaderTypeEnum, description: 'As on a captured message.' }),
    correlationIdType: t.field({ type: HeaderTypeEnum, description: 'As on a captured message.' }),
    groupSequence: t.field({ type: 'BigInt', description: 'Its place in its group.' }),
    sentAt: t.field({ type: 'DateTime', description: 'When it was first sent.' }),
  }),
});

function routeFields(t: InputFields) {
  return {
    broker: t.string({ required: true, description: "The broker's name." }),
    node: t.string({ description: SENDING_NODE }),
    to: t.field({ type: destinationInput.type, required: true, description: 'Where to.' }),
    acceptHazards: guardFields(t).acceptHazards,
  };
}

mutation('sendMessage', {
  role: 'operator',
  description: "Sends one message as Tapline's broker user, and waits for the broker to accept it.",
  argument: 'The message.',
  input: {
    description: 'A message, and where to send it.',
    fields: (t) => ({
      ...routeFields(t),
      message: t.field({ type: MessageInput, required: true, description: 'What.' }),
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

const SendFailureType = builder.objectRef<SentMany['failures'][number]>('SendFailure').implement({
  description: 'A message that the broker did not accept.',
  fields: (t) => ({
    index: t.exposeInt('index', { description: 'Its place in `messages`, from 0.' }),
    message: t.exposeString('message', { description: 'Why.' }),
    mayHaveArrived: t.exposeBoolean('mayHaveArrived', { description: 'Whether a queue may have it all the same.' }),
  }),
});

mutation('sendMessages', {
  role: 'operator',
  description: 'Sends recorded messages in order, marked as a replay. After a `Failure`, none was sent.',
  argument: 'The messages.',
  recorded: ['replay'],
  takesFile: true,
  input: {
    description: 'Recorded messages, and where to send them.',
    fields: (t) => ({
      ...routeFields(t),
      replay: t.string({
        required: true,
        description: `A name of your choice, for the header \`${REPLAY_HEADERS.replay}\`.`,
      }),
      messages: t.field({ type: [RecordedInput], required: true, description: `What: ${MAX_SENT} at most.` }),
    }),
  },
  run: (input, { sends, principal }) => sends.sendMany(input, principal),
  plan: (input, { sends }) => sends.planMany(input),
  success: {
    description: 'The broker has answered for each message.',
    hazards: ACCEPTED_HAZARDS,
    fields: (t) => ({
      sent: t.exposeInt('sent', { description: 'How many it accepted.' }),
      failures: t.expose('failures', { type: [SendFailureType], description: 'The others.' }),
      node: t.exposeString('node', { description: 'The node that took them.' }),
    }),
  },
});
