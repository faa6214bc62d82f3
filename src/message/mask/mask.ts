import type { Decoding } from '../../model/decoding.ts';
import type { Envelope, Message, WithheldReason } from '../../model/message.ts';
import type { Mask, MaskMatches } from '../../model/tap.ts';
import { parsePath } from '../json-path.ts';
import { maskedBody } from './body.ts';
import { coveredNames, maskedHeaders } from './headers.ts';
import { bodyPath, headerPath, MaskPaths } from './paths.ts';
import { entriesOf, headerEntry, pathEntry } from './spec.ts';

interface Rules {
  mask: Mask;
  decode: Decoding | undefined;
  names: MaskPaths;
  paths: MaskPaths;
  both: MaskPaths;
  maxBodyBytes: number;
}

const NO_BODY = Buffer.alloc(0);

function withheld(envelope: Envelope, reason: WithheldReason): Message {
  return { envelope: { ...envelope, truncated: true, withheld: reason }, body: NO_BODY };
}

function maskedMessage(message: Message, { mask, decode, names, paths, both, maxBodyBytes }: Rules): Message {
  const { body } = message;
  const envelope = maskedHeaders(message.envelope, both, names);
  // In a broken copy a header's value may have been read as a name, or as part of the body.
  if (mask.headers.length > 0 && envelope.damage !== undefined)
    return withheld({ ...envelope, headers: [], brokerHeaders: [], maskedHeaders: true }, 'DAMAGED');
  if (body.length === 0 && !envelope.truncated) return { envelope, body };
  if (mask.dropBodies) return withheld(envelope, 'DROPPED');
  if (mask.jsonPaths.length === 0) return { envelope, body };
  if (envelope.truncated) return withheld(envelope, 'CUT');
  const kept = maskedBody(message, decode, paths);
  if (kept === null) return withheld(envelope, 'UNPARSABLE');
  // A compressed body is stored inflated.
  if (kept.length > maxBodyBytes + body.length) return withheld(envelope, 'CUT');
  return kept === body ? { envelope, body } : { envelope: { ...envelope, maskedBody: true }, body: kept };
}

/** Gives a message as the tap may store it. What the mask's entries match is added to `matches`. */
export function maskerOf(
  mask: Mask,
  decode?: Decoding,
  matches: MaskMatches = {},
  maxBodyBytes = Infinity,
): (message: Message) => Message {
  for (const entry of entriesOf(mask)) matches[entry] ??= false;
  const note = (entry: string): void => {
    matches[entry] = true;
  };
  const names = mask.headers.flatMap((name) =>
    [...coveredNames([name])].map((each) => headerPath(headerEntry(name), each)),
  );
  const paths = mask.jsonPaths.map((path) => bodyPath(pathEntry(path), parsePath(path)));
  const rules = {
    mask,
    decode,
    maxBodyBytes,
    names: new MaskPaths(names, note),
    paths: new MaskPaths(paths, note),
    both: new MaskPaths([...names, ...paths], note),
  };
  return (message) => maskedMessage(message, rules);
}
