export const COMPRESSIONS = {
  GZIP: 'The content encoding `gzip`.',
  DEFLATE: 'The content encoding `deflate`, with or without its zlib header.',
  BROTLI: 'The content encoding `br`.',
  ZSTD: 'The content encoding `zstd`, without a dictionary.',
} as const;

export type Compression = keyof typeof COMPRESSIONS;

export const BODY_FORMATS = {
  JSON: 'JSON text.',
  XML: 'An XML document.',
  CBOR: 'One CBOR item.',
  MESSAGEPACK: 'One MessagePack value.',
} as const;

/** Those that need no schema. */
export type BodyFormat = keyof typeof BODY_FORMATS;

export const DECODE_ERRORS = {
  MALFORMED: 'The bytes are not what the message, or its tap, says that they are.',
  UNDECLARED: 'The bytes are not UTF-8, and neither the message nor its tap says what they are.',
  UNSUPPORTED: 'Tapline does not know the encoding or the charset, or the body is an object.',
  NO_SCHEMA: "The tap's `decode` has no schema, or no type, for this message.",
  TOO_LARGE: 'It inflates past the limit, or has too many values.',
  TOO_DEEP: 'It is nested too deep.',
  XML_ENTITIES: 'It is XML that declares entities, which are never expanded.',
  CUT: 'Only its start was stored.',
  WITHHELD: "The tap's mask kept it out of the store.",
} as const;

export interface DecodeError {
  code: keyof typeof DECODE_ERRORS;
  /** It may quote the body. */
  message: string;
}

/** Which of a schema's types a message has. */
export interface TypeChoice {
  type?: string;
  typeHeader?: string;
  types?: { value: string; type: string }[];
}

export interface ProtobufDecoding extends TypeChoice {
  proto?: string;
  /** In base64. */
  descriptorSet?: string;
}

export interface AvroDecoding extends TypeChoice {
  schema: string;
  confluentPrefix?: true;
}

/** What a tap says of its bodies, wherever a message itself does not. It has one of the last three at most. */
export interface Decoding {
  compression?: Compression;
  charset?: string;
  format?: BodyFormat;
  protobuf?: ProtobufDecoding;
  avro?: AvroDecoding;
}
