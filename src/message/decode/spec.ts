import { LRUCache } from 'lru-cache';
import type { AvroDecoding, Decoding, ProtobufDecoding } from '../../model/decoding.ts';
import { Failure } from '../../model/failure.ts';
import { checkText, invalid, type Maybe } from '../../model/input.ts';
import { remember } from '../../model/memo.ts';
import type { Envelope } from '../../model/message.ts';
import { fromBase64 } from '../header-values.ts';
import { avroSchema } from './avro.ts';
import { charsetOf } from './charset.ts';
import { protobufSchema } from './protobuf-schema.ts';
import { typePicker } from './schema.ts';
import type { Codec } from './tree.ts';

type Given<Spec> = { [Key in keyof Spec]?: Maybe<Spec[Key]> };

export interface DecodingInput extends Given<Omit<Decoding, 'protobuf' | 'avro'>> {
  protobuf?: Maybe<Given<ProtobufDecoding>>;
  avro?: Maybe<Given<Omit<AvroDecoding, 'confluentPrefix'>> & { confluentPrefix?: Maybe<boolean> }>;
}

export const MAX_DECODING_LENGTH = 500_000;

type Picker = (envelope: Envelope) => Codec;

const parsed = remember(
  (spec: string): Picker => {
    const { protobuf, avro } = JSON.parse(spec) as Decoding;
    if (protobuf) return typePicker('decode.protobuf', protobufSchema(protobuf), protobuf);
    return typePicker('decode.avro', avroSchema(avro as AvroDecoding), avro as AvroDecoding);
  },
  new LRUCache({ max: 1000, maxSize: 20 * MAX_DECODING_LENGTH, sizeCalculation: (_, spec) => spec.length }),
);

/** For one that has a schema. Each request reads a tap's spec anew, so a schema is known by its text too. */
export const pickerOf = remember((decoding: Decoding) => parsed(JSON.stringify(decoding)), new WeakMap());

/** Checked, and without what was left unset. Null if it says nothing. */
export function decodingFrom(input: Maybe<DecodingInput>): Decoding | null {
  const spelled = JSON.stringify(input ?? {}, (key, value: unknown) => {
    if (typeof value === 'string') checkText(`decode.${key}`, value);
    return value === null || value === false ? undefined : value;
  });
  if (spelled.length > MAX_DECODING_LENGTH) {
    const message = `\`decode\` may have ${MAX_DECODING_LENGTH} characters at most. Give only the types that the tap needs.`;
    throw new Failure('LIMIT_EXCEEDED', message, { field: 'decode' });
  }
  const decoding = JSON.parse(spelled) as Decoding;
  const { charset, format, protobuf, avro } = decoding;
  if (charset !== undefined && !charsetOf(charset)) {
    throw invalid(
      'decode.charset',
      `is ${JSON.stringify(charset)}, which the Encoding Standard does not know. Give one such as UTF-16 or Shift_JIS`,
    );
  }
  if ([format, protobuf, avro].filter(Boolean).length > 1) {
    throw invalid('decode', 'may have only one of `format`, `protobuf` and `avro`');
  }
  if (protobuf && (protobuf.proto === undefined) === (protobuf.descriptorSet === undefined)) {
    throw invalid('decode.protobuf', 'must have either `proto` or `descriptorSet`');
  }
  if (protobuf?.descriptorSet && !fromBase64(protobuf.descriptorSet)) {
    throw invalid('decode.protobuf.descriptorSet', 'must be base64');
  }
  if (protobuf || avro) pickerOf(decoding);
  return spelled === '{}' ? null : decoding;
}
