export const HEADER_TYPES = {
  NULL: 'No value.',
  BOOLEAN: '`true` or `false`.',
  BYTE: 'A signed 8-bit integer, in decimal.',
  SHORT: 'A signed 16-bit integer, in decimal.',
  INT: 'A signed 32-bit integer, in decimal.',
  LONG: 'A signed 64-bit integer, in decimal.',
  UBYTE: 'An unsigned 8-bit integer, in decimal.',
  USHORT: 'An unsigned 16-bit integer, in decimal.',
  UINT: 'An unsigned 32-bit integer, in decimal.',
  ULONG: 'An unsigned 64-bit integer, in decimal.',
  FLOAT: 'A 32-bit floating-point number, or `NaN`, `Infinity`, `-Infinity`.',
  DOUBLE: 'A 64-bit floating-point number, or `NaN`, `Infinity`, `-Infinity`.',
  DECIMAL: 'An IEEE 754 decimal of 4, 8 or 16 bytes, in base64; from RabbitMQ, a number such as `1.23`.',
  CHAR: 'One character.',
  TIMESTAMP: 'Milliseconds since 1970, in decimal.',
  UUID: 'A UUID in its usual spelling.',
  BINARY: 'Bytes, in base64; also a string whose bytes are not UTF-8.',
  STRING: 'Text.',
  SYMBOL: 'An AMQP symbol, as text.',
  LIST: 'A list or array, as JSON.',
  MAP: 'A map, as JSON; also a described AMQP value, as its `descriptor` and `value`.',
} as const;

export type HeaderType = keyof typeof HEADER_TYPES;

export interface Header {
  name: string;
  type: HeaderType;
  value: string | null;
}

export const BODY_KINDS = {
  TEXT: 'The producer sent text.',
  BYTES: 'The producer sent bytes.',
  MAP: 'A map; the bytes are its AMQP encoding.',
  LIST: 'A list or a JMS stream; the bytes are its AMQP encoding.',
  OBJECT: 'A Java-serialized object, or another typed AMQP value in its encoding. It stays bytes.',
  EMPTY: 'The message has no body.',
} as const;

export type BodyKind = keyof typeof BODY_KINDS;

/** Stands for each masked value. */
export const MASKED = '***';

export const WITHHELD_REASONS = {
  DROPPED: 'The tap keeps no bodies.',
  CUT: 'The body was over `capture.maxBodyBytes`, as it was sent or once it was decoded for masking.',
  UNPARSABLE: 'The body could not be decoded to an object or a list, so it could not be masked.',
  DAMAGED: 'The copy is damaged, so a masked header could be anywhere in it. Its headers are withheld too.',
} as const;

export type WithheldReason = keyof typeof WITHHELD_REASONS;

/** The type of an id that is not text. A ULONG is spelled in decimal, and BINARY in hexadecimal. */
export type IdType = 'UUID' | 'ULONG' | 'BINARY';

/** All that is known of a message beside its body's bytes. It is stored as JSON; an absent key means "none". */
export interface Envelope {
  messageId?: string;
  messageIdType?: IdType;
  correlationId?: string;
  correlationIdType?: IdType;
  /** Milliseconds since 1970, by the producer's clock; for STOMP and MQTT, which carry no time, by the broker's. */
  sentAt?: number;
  priority?: number;
  durable?: boolean;
  replyTo?: string;
  /** The AMQP subject, or the JMS type. */
  subject?: string;
  groupId?: string;
  groupSequence?: number;
  routingKey?: string;
  contentType?: string;
  contentEncoding?: string;
  /** What the producer set. */
  headers: Header[];
  /** Annotations, AMQP properties without a field here, and what the broker or a protocol bridge added. */
  brokerHeaders: Header[];
  bodyKind: BodyKind;
  /** The body's size before any cut. */
  bodySize: number;
  /** Fewer bytes are stored than were sent. A withheld body has this too, so a search counts it as unsearched. */
  truncated?: true;
  withheld?: WithheldReason;
  /** A mask replaced a header or property; a value in the body. */
  maskedHeaders?: true;
  /** Unless the body is a map or a list, it is then stored as JSON in UTF-8, whatever it declares. */
  maskedBody?: true;
  /** Why the body or the headers are not what the producer sent. */
  damage?: string;
  possibleDuplicate?: true;
}

export interface Message {
  envelope: Envelope;
  body: Buffer;
}

/** Where a waiting message was before, and why it left. What is not known is null. */
export interface MessageOrigin {
  address: string | null;
  queue: string | null;
  routingKey: string | null;
  reason: string | null;
  error: string | null;
  /** Milliseconds since 1970. */
  at: number | null;
}

/** What a message gets on its way to another queue. */
export interface Mending {
  /** In place of the bytes of its body. */
  body: Buffer | null;
  /** Each replaces the header of its name. One of the type NULL removes it. */
  headers: Header[];
}
