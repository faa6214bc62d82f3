import {
  type HeaderCondition,
  type JsonCondition,
  MAX_CONDITIONS,
  MAX_TEXT_LENGTH,
  MAX_WHERE_LENGTH,
  type MessageFilter,
  type MessageFilterInput,
} from '../../message/filter/filter.ts';
import { builder } from '../builder.ts';

const PARTS = {
  capturedFrom: 'Its `capturedAt` is this time or later.',
  capturedBefore: 'Its `capturedAt` is earlier than this time.',
  messageId: 'Its whole message id.',
  correlationId: 'Its whole correlation id.',
  headers: 'Conditions on its `headers` and `brokerHeaders`.',
  bodyContains: 'Text in the decoded body; in a binary format, in a key or a value. Case counts.',
  json: "Conditions on the body's `json`.",
  where: `A CEL expression of up to ${MAX_WHERE_LENGTH} characters, over \`body\`, \`text\`, \`headers\` and the message's own fields: \`body.total > least && headers.region in ['EU', 'UK']\`. A message that lacks a field does not match.`,
  variables:
    "The values of further names in `where`, such as `{ least: 100 }`. Pass a user's text here, never in the expression.",
};

const HEADER = {
  type: 'A header that a message must have.',
  name: "The header's name. Case counts.",
  equals: 'Its `value`, as text, whatever its type. Without it, any value will do.',
};

const JSON_VALUE = {
  type: 'A value that a body must hold.',
  path: 'Such as `order.items[0].sku`, `items[*].sku` for any element, or `["a.b"]` for a key with a dot.',
  equals: 'The text of a string, number, boolean or null: "4471" matches 4471 too. Without it, any value will do.',
};

const HeaderConditionInput = builder.inputType('HeaderCondition', {
  description: HEADER.type,
  fields: (t) => ({
    name: t.string({ required: true, description: HEADER.name }),
    equals: t.string({ description: HEADER.equals }),
  }),
});

const JsonConditionInput = builder.inputType('JsonCondition', {
  description: JSON_VALUE.type,
  fields: (t) => ({
    path: t.string({ required: true, description: JSON_VALUE.path }),
    equals: t.string({ description: JSON_VALUE.equals }),
  }),
});

export const MessageFilterInputType = builder.inputRef<MessageFilterInput>('MessageFilter').implement({
  description: `Which messages to take: those for which every part holds. It never hides a gap. A list may have ${MAX_CONDITIONS} conditions, and a text ${MAX_TEXT_LENGTH} characters.`,
  fields: (t) => ({
    capturedFrom: t.field({ type: 'DateTime', description: PARTS.capturedFrom }),
    capturedBefore: t.field({ type: 'DateTime', description: PARTS.capturedBefore }),
    messageId: t.string({ description: PARTS.messageId }),
    correlationId: t.string({ description: PARTS.correlationId }),
    headers: t.field({ type: [HeaderConditionInput], description: PARTS.headers }),
    bodyContains: t.string({ description: PARTS.bodyContains }),
    json: t.field({ type: [JsonConditionInput], description: PARTS.json }),
    where: t.string({ description: PARTS.where }),
    variables: t.field({ type: 'JSON', description: PARTS.variables }) as never,
  }),
});

const AppliedHeaderCondition = builder.objectRef<HeaderCondition>('AppliedHeaderCondition').implement({
  description: HEADER.type,
  fields: (t) => ({
    name: t.exposeString('name', { description: HEADER.name }),
    equals: t.exposeString('equals', { nullable: true, description: HEADER.equals }),
  }),
});

const AppliedJsonCondition = builder.objectRef<JsonCondition>('AppliedJsonCondition').implement({
  description: JSON_VALUE.type,
  fields: (t) => ({
    path: t.exposeString('path', { description: JSON_VALUE.path }),
    equals: t.exposeString('equals', { nullable: true, description: JSON_VALUE.equals }),
  }),
});

/** A stored filter, as output. */
export const MessageFilterType = builder.objectRef<MessageFilter>('AppliedMessageFilter').implement({
  description: 'A `MessageFilter` as it is kept: conditions sorted, and paths in one spelling.',
  fields: (t) => ({
    capturedFrom: t.expose('capturedFrom', { type: 'DateTime', nullable: true, description: PARTS.capturedFrom }),
    capturedBefore: t.expose('capturedBefore', { type: 'DateTime', nullable: true, description: PARTS.capturedBefore }),
    messageId: t.exposeString('messageId', { nullable: true, description: PARTS.messageId }),
    correlationId: t.exposeString('correlationId', { nullable: true, description: PARTS.correlationId }),
    headers: t.field({
      type: [AppliedHeaderCondition],
      description: PARTS.headers,
      resolve: ({ headers }) => headers ?? [],
    }),
    bodyContains: t.exposeString('bodyContains', { nullable: true, description: PARTS.bodyContains }),
    json: t.field({ type: [AppliedJsonCondition], description: PARTS.json, resolve: ({ json }) => json ?? [] }),
    where: t.exposeString('where', { nullable: true, description: PARTS.where }),
    variables: t.expose('variables', { type: 'JSON', nullable: true, description: PARTS.variables }),
  }),
});
