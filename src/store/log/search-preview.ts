// Parsing an envelope costs as much as parsing a body, and an expression may rule a message out by its body alone.
// Mostly, all of a segment's messages say the same of their bodies. Then the rest of an envelope can wait until it is read.
import type { LoggedMessage } from '../../model/log.ts';
import type { Envelope } from '../../model/message.ts';
import type { Content, RawEntry, Span } from './segment.ts';

type OfBody = Pick<Envelope, 'bodyKind' | 'contentType' | 'contentEncoding' | 'truncated' | 'withheld' | 'maskedBody'>;

/** Inside a string, JSON escapes a quote, so these can only be an envelope's own members. */
const OF_BODY = /"(?:bodyKind|contentType|contentEncoding|truncated|withheld|maskedBody)":(?:true|"(?:[^"\\]|\\.)*")/g;

/** Null unless each of the segment's messages has just these members. */
function sharedBy({ firstSequence, lastSequence }: Span, { envelopes }: Content): OfBody | null {
  const members = envelopes.toString('latin1').match(OF_BODY) ?? [];
  const distinct = [...new Set(members)];
  const names = new Set(distinct.map((member) => member.slice(0, member.indexOf(':'))));
  if (names.size < distinct.length || members.length !== names.size * (lastSequence - firstSequence + 1)) return null;
  const shared = JSON.parse(Buffer.from(`{${distinct}}`, 'latin1').toString());
  return {
    contentType: undefined,
    contentEncoding: undefined,
    truncated: undefined,
    withheld: undefined,
    maskedBody: undefined,
    ...shared,
  };
}

/** Gives an entry as a message that is good only for a matcher. Null if that would save nothing. */
export function previewOf(segment: Span, content: Content): ((entry: RawEntry) => LoggedMessage) | null {
  const shared = sharedBy(segment, content);
  if (!shared) return null;
  const lazily: ProxyHandler<{ bytes: Buffer; parsed?: Envelope }> = {
    get(held, key) {
      if (key in shared) return shared[key as keyof OfBody];
      held.parsed ??= JSON.parse(held.bytes.toString()) as Envelope;
      return held.parsed[key as keyof Envelope];
    },
  };
  return (entry) => ({
    envelope: new Proxy({ bytes: entry.envelope }, lazily) as unknown as Envelope,
    body: entry.body,
    position: entry,
    capturedAt: new Date(entry.time),
    node: entry.node,
  });
}
