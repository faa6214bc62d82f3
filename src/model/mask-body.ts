import { readValue } from './amqp/reader.ts';
import { toText } from './amqp/spelling.ts';
import { type AmqpEntry, type AmqpValue, MalformedAmqp } from './amqp/value.ts';
import { writeValue } from './amqp/writer.ts';
import { bodyText } from './body.ts';
import { ANY_ELEMENT, type Step } from './json-path.ts';
import { replaceSpans, spansAt } from './json-scan.ts';
import { MASKED, type Message } from './message.ts';

const HIDDEN: AmqpValue = { type: 'STRING', value: MASKED };
const DOCUMENT = /^\s*[{[]/;

/** Only the masked values change, so numbers keep their digits. */
function maskedJson(message: Message, paths: readonly Step[][]): Buffer | null {
  const text = bodyText(message);
  if (text === null || !DOCUMENT.test(text)) return null;
  JSON.parse(text.startsWith('\uFEFF') ? text.slice(1) : text);
  const spans = paths.flatMap((steps) => spansAt(text, steps));
  return spans.length === 0 ? message.body : Buffer.from(replaceSpans(text, spans, `"${MASKED}"`));
}

function isNamed(key: AmqpValue, step: string): boolean {
  return toText(key) === step || (key.type === 'BINARY' && key.value.toString() === step);
}

/** The same object if the path leads nowhere. What it leads into and cannot be followed in is masked whole. */
function maskedValue(item: AmqpValue, [step, ...rest]: readonly Step[]): AmqpValue {
  if (step === undefined || item.type === 'DESCRIBED' || item.type === 'BINARY') return HIDDEN;
  if (item.type === 'STRING') return DOCUMENT.test(item.value) ? HIDDEN : item;
  if (item.type === 'LIST') {
    const value = item.value.map((each, index) =>
      step === ANY_ELEMENT || step === String(index) ? maskedValue(each, rest) : each,
    );
    return value.some((each, index) => each !== item.value[index]) ? { type: 'LIST', value } : item;
  }
  if (item.type !== 'MAP') return item;
  const value = item.value.map(
    ([key, each]): AmqpEntry => [key, step === ANY_ELEMENT || isNamed(key, step) ? maskedValue(each, rest) : each],
  );
  return value.some(([, each], index) => each !== item.value[index]?.[1]) ? { type: 'MAP', value } : item;
}

function maskedAmqp({ body }: Message, paths: readonly Step[][]): Buffer | null {
  const sent = readValue(body);
  if (sent.type !== 'MAP' && sent.type !== 'LIST') return null;
  const kept = paths.reduce<AmqpValue>((value, steps) => maskedValue(value, steps), sent);
  return kept === sent ? body : writeValue(kept);
}

/** A whole body with the paths' values replaced: the same buffer if it has none, and null if it cannot be parsed. */
export function maskedBody(message: Message, paths: readonly Step[][]): Buffer | null {
  const { bodyKind } = message.envelope;
  try {
    return bodyKind === 'MAP' || bodyKind === 'LIST' ? maskedAmqp(message, paths) : maskedJson(message, paths);
  } catch (error) {
    // A syntax error quotes the body, so it must go no further.
    if (error instanceof SyntaxError || error instanceof MalformedAmqp) return null;
    throw error;
  }
}
