import { MASKED, type Message } from '../../model/message.ts';
import { readValue } from '../amqp/reader.ts';
import { toText } from '../amqp/spelling.ts';
import { type AmqpEntry, type AmqpValue, unlessMalformed } from '../amqp/value.ts';
import { writeValue } from '../amqp/writer.ts';
import { bodyText } from '../body.ts';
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

/** A whole body with the paths' values replaced: the same buffer if it has none, and null if it cannot be parsed. */
export function maskedBody(message: Message, paths: MaskPaths): Buffer | null {
  const { bodyKind } = message.envelope;
  if (bodyKind === 'MAP' || bodyKind === 'LIST') return maskedAmqp(message, paths);
  const text = bodyText(message);
  if (text === null || !isJsonDocument(text)) return null;
  const kept = maskedJson(text, paths.atTop, { paths });
  return kept === text ? message.body : Buffer.from(kept);
}
