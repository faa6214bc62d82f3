import type { InputFieldBuilder, ObjectFieldBuilder } from '@pothos/core';
import { MAX_DECODING_LENGTH } from '../../message/decode/spec.ts';
import { MAX_ID_NAMES } from '../../message/ids.ts';
import {
  type AvroDecoding,
  BODY_FORMATS,
  COMPRESSIONS,
  type Decoding,
  type ProtobufDecoding,
  type TypeChoice,
} from '../../model/decoding.ts';
import type { TapIds } from '../../model/tap.ts';
import { builder, describedEnum, type Types } from '../builder.ts';

const Compression = describedEnum('Compression', 'How a body is compressed.', COMPRESSIONS);
const BodyFormat = describedEnum('BodyFormat', 'A format that needs no schema.', BODY_FORMATS);

const SAYS = {
  decoding: 'How to read bodies, wherever a message itself does not say. A change applies to what is stored too.',
  compression: 'For bytes without a content encoding.',
  charset: 'For bytes without a charset, such as `Shift_JIS`. By default UTF-8.',
  format: 'For a body whose content type names no format.',
  protobuf: 'Reads bodies as Protobuf.',
  proto: 'The text of a .proto file. It can import only the well-known types.',
  descriptorSet: 'In place of `proto`: what `protoc --include_imports --descriptor_set_out` writes, in base64.',
  avro: "Reads bodies as Avro's binary encoding.",
  schema: "The writer's schema, as JSON text.",
  confluentPrefix: "Whether each body starts with Confluent's five bytes. The schema id in them is not looked up.",
  type: 'The type of a message without `typeHeader`, such as `shop.Order`. A schema of one type needs none.',
  typeHeader: "A header, in any case, whose value names the message's type. `subject` is the message's own.",
  types: "For values of `typeHeader` that are not a type's name.",
  mapping: 'The type for one value of `typeHeader`.',
  value: "The header's value.",
  mapped: "The type's name.",
  ids: 'What else identifies a message, for `messagesById`. After a change, stored messages are indexed again.',
  headers: `Up to ${MAX_ID_NAMES} header names, in any case.`,
  jsonPaths: `Up to ${MAX_ID_NAMES} paths into the decoded body, such as \`order.id\` or \`items[*].serial\`.`,
};

const TypeMappingInput = builder.inputType('TypeMappingInput', {
  description: SAYS.mapping,
  fields: (t) => ({
    value: t.string({ required: true, description: SAYS.value }),
    type: t.string({ required: true, description: SAYS.mapped }),
  }),
});

const choiceInputs = (t: InputFieldBuilder<Types, 'InputObject'>) => ({
  type: t.string({ description: SAYS.type }),
  typeHeader: t.string({ description: SAYS.typeHeader }),
  types: t.field({ type: [TypeMappingInput], description: SAYS.types }),
});

const ProtobufInput = builder.inputType('ProtobufDecodingInput', {
  description: SAYS.protobuf,
  fields: (t) => ({
    proto: t.string({ description: SAYS.proto }),
    descriptorSet: t.string({ description: SAYS.descriptorSet }),
    ...choiceInputs(t),
  }),
});

const AvroInput = builder.inputType('AvroDecodingInput', {
  description: SAYS.avro,
  fields: (t) => ({
    schema: t.string({ required: true, description: SAYS.schema }),
    confluentPrefix: t.boolean({ description: SAYS.confluentPrefix }),
    ...choiceInputs(t),
  }),
});

export const DecodingInput = builder.inputType('DecodingInput', {
  description: `${SAYS.decoding} It takes one of \`format\`, \`protobuf\` and \`avro\`, and ${MAX_DECODING_LENGTH} characters in all.`,
  fields: (t) => ({
    compression: t.field({ type: Compression, description: SAYS.compression }),
    charset: t.string({ description: SAYS.charset }),
    format: t.field({ type: BodyFormat, description: SAYS.format }),
    protobuf: t.field({ type: ProtobufInput, description: SAYS.protobuf }),
    avro: t.field({ type: AvroInput, description: SAYS.avro }),
  }),
});

export const TapIdsInput = builder.inputType('TapIdsInput', {
  description: SAYS.ids,
  fields: (t) => ({
    headers: t.stringList({ description: SAYS.headers }),
    jsonPaths: t.stringList({ description: SAYS.jsonPaths }),
  }),
});

const TypeMapping = builder.objectRef<{ value: string; type: string }>('TypeMapping').implement({
  description: SAYS.mapping,
  fields: (t) => ({
    value: t.exposeString('value', { description: SAYS.value }),
    type: t.exposeString('type', { description: SAYS.mapped }),
  }),
});

const choiceFields = (t: ObjectFieldBuilder<Types, TypeChoice>) => ({
  type: t.exposeString('type', { nullable: true, description: SAYS.type }),
  typeHeader: t.exposeString('typeHeader', { nullable: true, description: SAYS.typeHeader }),
  types: t.field({ type: [TypeMapping], description: SAYS.types, resolve: ({ types = [] }) => types }),
});

const ProtobufType = builder.objectRef<ProtobufDecoding>('ProtobufDecoding').implement({
  description: SAYS.protobuf,
  fields: (t) => ({
    proto: t.exposeString('proto', { nullable: true, description: SAYS.proto }),
    descriptorSet: t.exposeString('descriptorSet', { nullable: true, description: SAYS.descriptorSet }),
    ...choiceFields(t as never),
  }),
});

const AvroType = builder.objectRef<AvroDecoding>('AvroDecoding').implement({
  description: SAYS.avro,
  fields: (t) => ({
    schema: t.exposeString('schema', { description: SAYS.schema }),
    confluentPrefix: t.boolean({ description: SAYS.confluentPrefix, resolve: (avro) => avro.confluentPrefix === true }),
    ...choiceFields(t as never),
  }),
});

export const DecodingType = builder.objectRef<Decoding>('Decoding').implement({
  description: SAYS.decoding,
  fields: (t) => ({
    compression: t.expose('compression', { type: Compression, nullable: true, description: SAYS.compression }),
    charset: t.exposeString('charset', { nullable: true, description: SAYS.charset }),
    format: t.expose('format', { type: BodyFormat, nullable: true, description: SAYS.format }),
    protobuf: t.expose('protobuf', { type: ProtobufType, nullable: true, description: SAYS.protobuf }),
    avro: t.expose('avro', { type: AvroType, nullable: true, description: SAYS.avro }),
  }),
});

export const TapIdsType = builder.objectRef<TapIds>('TapIds').implement({
  description: SAYS.ids,
  fields: (t) => ({
    headers: t.exposeStringList('headers', { description: 'Header names, in lower case.' }),
    jsonPaths: t.exposeStringList('jsonPaths', { description: 'Paths into the decoded body.' }),
  }),
});
