import type { Decoding } from '../model/decoding.ts';
import type { Maybe } from '../model/input.ts';
import type { Message } from '../model/message.ts';
import type { Mask, MaskMatches, TapSpec } from '../model/tap.ts';
import { type DecodingInput, decodingFrom } from './decode/spec.ts';
import { type IdsInput, idsFrom, otherIdsOf } from './ids.ts';
import { maskerOf } from './mask/mask.ts';
import { beyond, type MaskInput, maskFrom, pathEntry } from './mask/spec.ts';

export interface PreviewInput {
  mask?: Maybe<MaskInput>;
  decode?: Maybe<DecodingInput>;
  ids?: Maybe<IdsInput>;
}

export interface Preview extends Message {
  decode: Decoding | undefined;
  ids: string[];
  /** The mask's entries that found nothing, in words. One that leads into a hidden part is not among them. */
  unmatched: string[];
}

function masked(message: Message, mask: Maybe<Mask>, decode: Decoding | undefined, matches?: MaskMatches): Message {
  if (!mask) return message;
  const kept = maskerOf(mask, decode, matches)(message);
  const { withheld } = message.envelope;
  // To a second mask, a withheld body looks like a cut one.
  return withheld ? { ...kept, envelope: { ...kept.envelope, withheld } } : kept;
}

/** Checks the settings, and gives what shows a stored message under them. */
export function previewerOf(present: TapSpec, input: PreviewInput): (stored: Message) => Preview {
  const [mask, decoding] = [maskFrom(input.mask), decodingFrom(input.decode)];
  const [ids, decode] = [idsFrom(input.ids, decoding), decoding ?? undefined];
  return (stored) => {
    const [hidden, matches]: [MaskMatches, MaskMatches] = [{}, {}];
    // The message may be older than the present mask, whose paths mean what the present schema says.
    const kept = masked(stored, present.mask, present.decode, hidden);
    const { envelope, body } = masked(kept, mask, decode, matches);
    const found = otherIdsOf({ envelope, body }, { ...(ids && { ids }), ...(decode && { decode }) });
    const jsonPaths = present.mask?.jsonPaths.filter((path) => hidden[pathEntry(path)]) ?? [];
    const inSight = mask ? beyond(mask, { headers: [], jsonPaths, dropBodies: envelope.withheld !== undefined }) : [];
    const unmatched = inSight.filter((entry) => matches[entry] === false);
    return { envelope, body, decode, ids: found?.ids ?? [], unmatched };
  };
}
