import type { Decoding } from '../../model/decoding.ts';
import { MASKED, type Message } from '../../model/message.ts';
import { readValue } from '../amqp/reader.ts';
import { toText } from '../amqp/spelling.ts';
import { type AmqpEntry, type AmqpValue, unlessMalformed } from '../amqp/value.ts';
import { writeValue } from '../amqp/writer.ts';
import { Decoded } from '../decode/decoded.ts';
import { Undecodable } from '../decode/limits.ts';
import { Tree } from '../decode/tree.ts';
import { XML_TEXT } from '../json-scan.ts';
import { isJsonDocument, maskedBytes, maskedJson, maskedText } from './json.ts';
import type { MaskPaths, Rest } from './paths.ts';

const HIDDEN: AmqpValue = { type: 'STRING', value: MASKED };

/** The same object if no path has a value in it. */
function maskedValue(item: AmqpValue, rests: readonly Rest[], paths: MaskPaths): AmqpValue {
  const under = (key: string | number, child: AmqpValue): AmqpValue =>
    maskedValue(child, paths.descend(rests, key, child.type === 'LIST'), paths);
  if (paths.hides(rests)) return HIDDEN;
  switch (item.type) {
    case 'STRING':
    case 'SYMBOL': {
      const value = maskedText(item.value, rests, { paths });
      return value === item.value ? item : { type: 'STRING', value };
    }
    case 'BINARY': {
      const value = maskedBytes(item.value, rests, paths);
      return value === item.value ? item : value ? { type: 'BINARY', value } : HIDDEN;
    }
    case 'DESCRIBED':
      return paths.leadsInto(rests) || maskedValue(item.value, rests, paths) !== item.value ? HIDDEN : item;
    case 'LIST': {
      const value = item.value.map((each, index) => under(index, each));
      return value.some((each, index) => each !== item.value[index]) ? { type: 'LIST', value } : item;
    }
    case 'MAP': {
      const value = item.value.map(
        ([key, each]): AmqpEntry => [key, under(key.type === 'BINARY' ? key.value.toString() : toText(key), each)],
      );
      return value.some(([, each], index) => each !== item.value[index]?.[1]) ? { type: 'MAP', value } : item;
    }
    default:
      return item;
  }
}

function maskedAmqp({ body }: Message, paths: MaskPaths): Buffer | null {
  const sent = unlessMalformed(() => readValue(body));
  if (sent?.type !== 'MAP' && sent?.type !== 'LIST') return null;
  const kept = maskedValue(sent, paths.atTop, paths);
  return kept === sent ? body : writeValue(kept);
}

/** The same value if no path has a value in it. */
function maskedTree(item: unknown, rests: readonly Rest[], paths: MaskPaths): unknown {
  if (paths.hides(rests)) return MASKED;
  if (typeof item === 'string') return maskedText(item, rests, { paths });
  if (Buffer.isBuffer(item)) return maskedBytes(item, rests, paths) ?? MASKED;
  if (typeof item !== 'object' || item === null) return item;
  const isList = Array.isArray(item);
  const sent = Object.entries(item);
  const kept = sent.map(([key, child]) => {
    const below = paths.descend(rests, isList ? Number(key) : key, Array.isArray(child));
    return maskedTree(child, key === XML_TEXT ? [...rests, ...below] : below, paths);
  });
  if (kept.every((child, index) => Object.is(child, sent[index]?.[1]))) return item;
  return isList ? kept : Object.fromEntries(sent.map(([key], index) => [key, kept[index]]));
}

/**
 * A whole body with the paths' values replaced: the same buffer if it has none, and null if it cannot be parsed.
 * Unless it is a map or a list, what changes becomes JSON in UTF-8, since few schemas would take `***` for any value.
 */
export function maskedBody(message: Message, decoding: Decoding | undefined, paths: MaskPaths): Buffer | null {
  const decoded = new Decoded(message, decoding, true);
  if (decoded.format === 'AMQP') return maskedAmqp(message, paths);
  if (decoded.format === undefined || decoded.format === 'JSON') {
    const { text } = decoded;
    if (text === null || !isJsonDocument(text)) return null;
    const kept = maskedJson(text, paths.atTop, { paths });
    return kept === text ? message.body : Buffer.from(kept);
  }
  const { json, tree } = decoded;
  if (typeof json !== 'object' || json === null || Buffer.isBuffer(json)) return null;
  const kept = maskedTree(json, paths.atTop, paths);
  if (kept === json && !tree.isPartial) return message.body;
  try {
    return Buffer.from(JSON.stringify(new Tree(false).json(kept)));
  } catch (error) {
    // Its JSON may nest deeper than the body did.
    if (error instanceof Undecodable) return null;
    throw error;
  }
}
