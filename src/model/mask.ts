import { parsePath, type Step } from './json-path.ts';
import { maskedBody } from './mask-body.ts';
import { coveredNames, maskedHeaders } from './mask-headers.ts';
import type { Envelope, Message, WithheldReason } from './message.ts';
import type { TapSpec } from './tap.ts';

interface Rules {
  names: ReadonlySet<string>;
  paths: readonly Step[][];
  dropBodies: boolean;
}

const NO_BODY = Buffer.alloc(0);

function withheld(envelope: Envelope, reason: WithheldReason): Message {
  return { envelope: { ...envelope, truncated: true, withheld: reason }, body: NO_BODY };
}

function maskedMessage(message: Message, { names, paths, dropBodies }: Rules): Message {
  const { body } = message;
  const envelope = names.size > 0 ? maskedHeaders(message.envelope, names) : message.envelope;
  // In a broken copy a header's value may have been read as a name, or as part of the body.
  if (names.size > 0 && envelope.damage !== undefined)
    return withheld({ ...envelope, headers: [], brokerHeaders: [], maskedHeaders: true }, 'DAMAGED');
  if (body.length === 0 && !envelope.truncated) return { envelope, body };
  if (dropBodies) return withheld(envelope, 'DROPPED');
  if (paths.length === 0) return { envelope, body };
  if (envelope.truncated) return withheld(envelope, 'CUT');
  const kept = maskedBody(message, paths);
  if (kept === null) return withheld(envelope, 'UNPARSABLE');
  return kept === body ? { envelope, body } : { envelope: { ...envelope, maskedBody: true }, body: kept };
}

/** The messages as the tap may store them. */
export function masked(messages: Message[], { mask }: TapSpec): Message[] {
  if (!mask || messages.length === 0) return messages;
  const rules = {
    names: coveredNames(mask.headers),
    paths: mask.jsonPaths.map((path) => parsePath(path)),
    dropBodies: mask.dropBodies,
  };
  return messages.map((message) => maskedMessage(message, rules));
}
