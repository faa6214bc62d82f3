import { LRUCache } from 'lru-cache';
import type { Decoding } from '../../model/decoding.ts';
import type { Envelope, Message } from '../../model/message.ts';
import { Decoded } from './decoded.ts';

const KEPT_BYTES = 32 * 2 ** 20;
const ENVELOPE_BYTES = 2048;
/** The text and the parsed value, beside the bytes. */
const GROWTH = 4;

const recent = new LRUCache<Envelope, { decoding: Decoding | undefined; decoded: Decoded }>({
  maxSize: KEPT_BYTES,
  sizeCalculation: ({ decoded }) => Math.min(ENVELOPE_BYTES + GROWTH * decoded.size, KEPT_BYTES),
});

/** Subscribers at the head are given the same envelopes, so their filters and fields share one decoding of each. */
export function sharedView(message: Message, decoding: Decoding | undefined): Decoded {
  const known = recent.get(message.envelope);
  if (known && known.decoding === decoding) return known.decoded;
  const decoded = new Decoded(message, decoding);
  recent.set(message.envelope, { decoding, decoded });
  return decoded;
}
