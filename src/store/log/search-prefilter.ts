import type { JsonCondition, MessageFilter } from '../../message/filter/filter.ts';
import { parsePath } from '../../message/json-path.ts';

type Test = (bytes: Buffer) => boolean;

function holdsAny(...texts: string[]): Test {
  const needles = texts.map((text) => Buffer.from(text));
  return (bytes) => needles.some((needle) => bytes.includes(needle));
}

/** Cut and compressed bodies have to be counted, and maps and lists decoded. These start with rare letters, which is faster. */
const isOpaque = holdsAny('uncated":true', 'Encoding":"', 'Kind":"MAP"', 'Kind":"LIST"');

function jsonTests({ path, equals }: JsonCondition): Test[] {
  // A step of digits may be an index, which the text does not spell.
  const text = equals || parsePath(path).findLast((step) => step && /\D/.test(step));
  return text ? [holdsAny(text, /["\\/\p{Cc}]/u.test(text) ? '\\' : '\\u')] : [];
}

/**
 * Rules out a message, or a whole segment, that lacks bytes which any match must have. It only saves decoding: whatever
 * it lets through goes to `matcherOf`, and it must let through all that is a MATCH or UNSURE there.
 */
export function prefilterOf(filter: MessageFilter): (envelopes: Buffer, bodies: Buffer) => boolean {
  const { messageId, correlationId, headers = [], bodyContains, json = [] } = filter;
  const fields = [
    { messageId },
    { correlationId },
    ...headers.map(({ name, equals }) => (equals === undefined ? { name } : { value: equals })),
  ];
  const ofEnvelope = fields
    .map((field) => JSON.stringify(field).slice(2, -1))
    .filter(Boolean)
    .map((text) => holdsAny(text));
  const ofBody = [...(bodyContains ? [holdsAny(bodyContains)] : []), ...json.flatMap(jsonTests)];
  return (envelopes, bodies) =>
    ofEnvelope.every((test) => test(envelopes)) && (ofBody.every((test) => test(bodies)) || isOpaque(envelopes));
}
