import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { getBOMEncoding } from '@exodus/bytes/encoding.js';
import { z } from 'zod';
import { fromBase64 } from '../message/header-values.ts';
import { messageOf } from '../model/failure.ts';
import { BODY_KINDS, HEADER_TYPES } from '../model/message.ts';
import { MAX_LINE_BYTES } from '../model/replay.ts';
import { CommandError } from './terminal.ts';

/** One message of a file, as `sendMessages` takes it. */
export interface Line {
  number: number;
  input: object;
  /** About what it adds to a request. */
  bytes: number;
  capturedAt: number | null;
  sentAt: number | null;
}

const text = z.string().nullish();
const time = z.iso.datetime({ offset: true }).nullish();
const HeaderType = z.enum(Object.keys(HEADER_TYPES));
const headers = z.array(z.object({ name: z.string(), type: HeaderType, value: text })).nullish();

const Sent = z.object({
  ...{ messageId: text, correlationId: text, replyTo: text, subject: text, groupId: text, routingKey: text },
  ...{ contentType: text, contentEncoding: text, sentAt: time, headers, brokerHeaders: headers },
  messageIdType: HeaderType.nullish(),
  correlationIdType: HeaderType.nullish(),
  groupSequence: z.union([z.string().regex(/^\d+$/), z.int()]).nullish(),
  priority: z.int32().nullish(),
  durable: z.boolean().nullish(),
});

const About = z.object({
  type: z.literal('message'),
  origin: z.object({ routingKey: text }).nullish(),
  ...{ capturedAt: time, cursor: text, key: text, damage: text, masked: z.boolean().nullish() },
  body: z.object({
    kind: z.enum(Object.keys(BODY_KINDS)).nullable(),
    text,
    base64: text,
    truncated: z.boolean().nullish(),
    withheld: text,
  }),
});

function checked<Shape>(schema: z.ZodType<Shape>, json: unknown): Shape {
  const { data, error } = schema.safeParse(json);
  const [issue] = error?.issues ?? [];
  if (issue) throw new Error(`${issue.path.join('.') || 'the line'} is not as a recording has it (${issue.message})`);
  return data as Shape;
}

/** Null for a gap. Throws what is wrong with it, without quoting it. */
export function lineFrom(written: string, number: number): Line | null {
  let json: { type?: unknown } | null;
  try {
    json = JSON.parse(written);
  } catch {
    throw new Error('it is not JSON. A recording has one object on each line');
  }
  if (json?.type === 'gap') return null;
  const [{ body, capturedAt, cursor, key, damage, masked, origin }, sent] = [checked(About, json), checked(Sent, json)];
  const fault = body.withheld ? 'withheld' : masked ? 'masked' : body.truncated ? 'cut' : damage ? 'damaged' : null;
  if (fault || !body.kind) throw new Error(`the message is ${fault ?? 'incomplete'}, so it cannot be sent as it was`);
  const base64 = body.base64 ?? (body.kind === 'EMPTY' ? '' : null);
  if (typeof (base64 ?? body.text) !== 'string') throw new Error('its body has neither text nor base64');
  if (base64 && !fromBase64(base64)) throw new Error('body.base64 is not base64');
  const input = {
    ...sent,
    // Dead-lettering may have replaced the key.
    routingKey: origin?.routingKey ?? sent.routingKey,
    reference: `${cursor ?? key ?? 'line'}:${number}`,
    bodyKind: body.kind,
    body: base64 === null ? { text: body.text } : { base64 },
  };
  const bytes = Buffer.byteLength(JSON.stringify(input));
  if (bytes > MAX_LINE_BYTES) throw new Error(`the message takes over ${MAX_LINE_BYTES / 1e6} MB in a request`);
  const timeOf = (each: string | null | undefined): number | null => (each ? Date.parse(each) : null);
  return {
    number,
    input,
    bytes,
    capturedAt: timeOf(capturedAt),
    sentAt: timeOf(sent.sentAt),
  };
}

/** readline would also end a line at U+2028, which JSON may hold as it is. */
async function* textLines(path: string): AsyncGenerator<string, void> {
  try {
    if (!(await stat(path)).isFile()) throw new Error('it has to be a regular file, since it is read twice');
    let [decoder, rest]: [TextDecoder | undefined, string] = [undefined, ''];
    for await (const chunk of createReadStream(path)) {
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8', { fatal: true });
      const lines = decoder.decode(chunk, { stream: true }).split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() as string;
      yield* lines;
    }
    yield rest + (decoder?.decode() ?? '');
  } catch (error) {
    throw new CommandError(`Cannot read ${path} (${messageOf(error)}).`);
  }
}

/** The messages of a recording or an export, and null for each gap. */
export async function* linesOf(path: string): AsyncGenerator<Line | null, void> {
  let number = 0;
  for await (const written of textLines(path)) {
    number++;
    try {
      if (written.trim()) yield lineFrom(written, number);
    } catch (error) {
      throw new CommandError(`${path}, line ${number}: ${messageOf(error)}.`);
    }
  }
}
