import { isUtf8 } from 'node:buffer';
import { hasControls, UTF_8 } from '../../message/decode/charset.ts';
import { byContentEncoding, byContentType } from '../../message/decode/declared.ts';
import type { JsonCondition, MessageFilter } from '../../message/filter/filter.ts';
import { parsePath } from '../../message/json-path.ts';
import type { TapSpec } from '../../model/tap.ts';
import type { Content, RawEntry } from './segment.ts';

type Test = (bytes: Buffer) => boolean;

function holdsAny(...texts: string[]): Test {
  const needles = texts.map((text) => Buffer.from(text));
  return (bytes) => needles.some((needle) => bytes.includes(needle));
}

/** These start with rare letters, which is faster. */
const hasOpaque = holdsAny('uncated":true', 'Kind":"MAP"', 'Kind":"LIST"', 'Kind":"OBJECT"');
const hasDeclaration = holdsAny('Type":"', 'Encoding":"');
const DECLARATION = /"content(?:Type|Encoding)":"(?:[^"\\]|\\.)*"/g;

/** What the bytes of a segment's bodies are: their own text, which some may declare as JSON; or null for anything else. */
function plainFormat({ envelopes, bodies }: Content): 'TEXT' | 'JSON' | null {
  if (hasOpaque(envelopes) || !isUtf8(bodies) || hasControls(bodies.toString('latin1'))) return null;
  let plain: 'TEXT' | 'JSON' = 'TEXT';
  for (const member of new Set(hasDeclaration(envelopes) ? envelopes.toString().match(DECLARATION) : [])) {
    const { contentType, contentEncoding } = JSON.parse(`{${member}}`);
    const declared = contentType === undefined ? byContentEncoding(contentEncoding) : byContentType(contentType);
    const { compressions = [], charset = UTF_8, format, unknown } = declared;
    if (compressions.length > 0 || charset !== UTF_8 || unknown !== undefined || (format ?? 'JSON') !== 'JSON')
      return null;
    plain = format ? 'JSON' : plain;
  }
  return plain;
}

/** It starts and ends as an object does. Parsing each body, only to count the few that are broken inside, would be slow. */
function isClosed(body: Buffer): boolean {
  let last = body.length - 1;
  while ((body[last] ?? 0xff) <= 0x20) last--;
  return body[0] === 0x7b && body[last] === 0x7d;
}

function jsonTests({ path, equals }: JsonCondition): Test[] {
  // A step of digits may be an index, which the text does not spell.
  const text = equals || parsePath(path).findLast((step) => step && /\D/.test(step));
  return text ? [holdsAny(text, /["\\/\p{Cc}]/u.test(text) ? '\\' : '\\u')] : [];
}

/**
 * Rules out the messages of a segment that lack bytes which any match must have: with null, all of them. It only saves
 * decoding. Whatever it lets through goes to `matcherOf`, and it must let through all that could match there.
 */
export function prefilterOf(
  filter: MessageFilter,
  { decode }: TapSpec,
): (content: Content) => ((entry: RawEntry) => boolean) | null {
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
  const ofBody = decode ? [] : [...(bodyContains ? [holdsAny(bodyContains)] : []), ...json.flatMap(jsonTests)];
  const passes = (tests: Test[], bytes: Buffer): boolean => tests.every((test) => test(bytes));
  return (content) => {
    if (!passes(ofEnvelope, content.envelopes)) return null;
    const plain = ofBody.length > 0 && plainFormat(content);
    const isInAny = plain && passes(ofBody, content.bodies);
    if (plain === 'TEXT' && !isInAny) return null;
    return ({ envelope, body }) =>
      passes(ofEnvelope, envelope) &&
      (!plain || (isInAny && passes(ofBody, body)) || (plain === 'JSON' && !isClosed(body)));
  };
}
