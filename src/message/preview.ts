import type { Decoding } from '../model/decoding.ts';
import type { Maybe } from '../model/input.ts';
import type { Message } from '../model/message.ts';
import type { Mask, MaskMatches, TapSpec } from '../model/tap.ts';
import { type DecodingInput, decodingFrom } from './decode/spec.ts';
import { type IdsInput, idsFrom, otherIdsOf } from './ids.ts';
import { maskerOf } from './mask/mask.ts';
import { type MaskInput, maskFrom } from './mask/spec.ts';

export interface PreviewInput {
  mask?: Maybe<MaskInput>;
  decode?: Maybe<DecodingInput>;
  ids?: Maybe<IdsInput>;
}

export interface Preview extends Message {
  decode: Decoding | undefined;
  ids: string[];
  /** The mask's entries that found nothing, in words. */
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
    const matches: MaskMatches = {};
    // The message may be older than the present mask, whose paths mean what the present schema says.
    const { envelope, body } = masked(masked(stored, present.mask, present.decode), mask, decode, matches);
    const found = otherIdsOf({ envelope, body }, { ...(ids && { ids }), ...(decode && { decode }) });
    const unmatched = Object.keys(matches).filter((entry) => !matches[entry]);
    return { envelope, body, decode, ids: found?.ids ?? [], unmatched };
  };
}
