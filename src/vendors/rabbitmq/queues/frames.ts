// amqplib writes properties from JavaScript values, which have lost their types. A copy has to keep them, so this file
// writes the content header frame itself, through amqplib's private parts.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { ConfirmChannel } from 'amqplib';
import type { Header } from '../../../model/message.ts';
import { headerField } from '../sending/encode.ts';
import { BODY_SIZE, CHANNEL, CLASS, FieldReader, FLAGS, FRAME_SIZE, HEADER_FRAME } from '../taps/headers.ts';

interface FrameSink {
  channels: { buffer: { write(frame: Buffer): void } }[];
  sendMethod(channel: number, method: number, fields: object): void;
  sendContent(channel: number, body: Buffer): boolean;
  sendMessage(channel: number, method: number, fields: object, kind: number, properties: object, body: Buffer): boolean;
}

const require = createRequire(import.meta.url);
const { encodeTable } = require(join(dirname(require.resolve('amqplib')), 'lib/codec.js')) as {
  encodeTable(into: Buffer, table: object, offset: number): number;
};

const [HEADERS_FLAG, USER_ID_FLAG] = [0x2000, 0x10];
const [BASIC_CLASS, FRAME_END] = [60, 0xce];
/** More than the names, tags and lengths of one header take. */
const HEADER_OVERHEAD = 300;

const [ROOM, FLAGS_ROOM] = [Buffer.alloc(4), Buffer.alloc(2)];

function encoded(header: Header): Buffer {
  const table = Buffer.allocUnsafe(HEADER_OVERHEAD + Buffer.byteLength(header.value ?? ''));
  return table.subarray(4, encodeTable(table, { [header.name]: headerField(header) }, 0));
}

/** Each of `headers` replaces that of its name, or removes it if it is NULL. The broker would refuse another's user id. */
export function withHeaders(bytes: Buffer, headers: readonly Header[]): Buffer {
  const { properties, headers: old } = new FieldReader(bytes, 0).pieces();
  const kept = old.filter(([name]) => !headers.some((each) => each.name === name)).map(([, entry]) => entry);
  const added = headers.filter(({ type }) => type !== 'NULL').map(encoded);
  const table = Buffer.concat([ROOM, ...kept, ...added]);
  table.writeUInt32BE(table.length - ROOM.length);
  properties.set(HEADERS_FLAG, table).delete(USER_ID_FLAG);
  const flags = [...properties.keys()].sort((a, b) => b - a);
  const all = Buffer.concat([FLAGS_ROOM, ...flags.map((flag) => properties.get(flag) as Buffer)]);
  all.writeUInt16BE(flags.reduce((sum, flag) => sum | flag));
  return all;
}

export interface Copy {
  routingKey: string;
  /** Encoded, from their flags on. */
  properties: Buffer;
  body: Buffer;
}

/** Nothing else may publish on the channel's connection. */
export function publishExactly(
  channel: ConfirmChannel,
  exchange: string,
  { routingKey, properties, body }: Copy,
  onConfirm: (error: unknown) => void,
): void {
  const connection = channel.connection as unknown as FrameSink;
  connection.sendMessage = (number, method, fields) => {
    const frame = Buffer.allocUnsafe(FLAGS + properties.length + 1).fill(0, 0, FLAGS);
    frame[0] = HEADER_FRAME;
    frame.writeUInt16BE(number, CHANNEL);
    frame.writeUInt32BE(frame.length - CLASS - 1, FRAME_SIZE);
    frame.writeUInt16BE(BASIC_CLASS, CLASS);
    frame.writeUIntBE(body.length, BODY_SIZE + 2, 6);
    frame[FLAGS + properties.copy(frame, FLAGS)] = FRAME_END;
    connection.sendMethod(number, method, fields);
    connection.channels[number]?.buffer.write(frame);
    return connection.sendContent(number, body);
  };
  channel.publish(exchange, routingKey, body, { mandatory: true }, onConfirm);
}
