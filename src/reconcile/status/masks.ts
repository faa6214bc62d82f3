import { entriesOf } from '../../message/mask/spec.ts';
import { hazard } from '../../model/hazard.ts';
import type { Status, Tap } from '../../model/resource.ts';
import type { MaskMatches } from '../../model/tap.ts';

/** Adds what the mask has matched on this gateway to the record, and names the entries that have matched nothing. */
export function withMaskMatches(status: Status, tap: Tap, seen: readonly MaskMatches[]): Status {
  const maskMatches: MaskMatches = {};
  for (const entry of tap.spec.mask ? entriesOf(tap.spec.mask) : []) {
    const known = [tap.status.maskMatches, ...seen].flatMap((matches) => matches?.[entry] ?? []);
    if (known.length > 0) maskMatches[entry] = known.includes(true);
  }
  const unmatched = Object.keys(maskMatches).filter((entry) => !maskMatches[entry]);
  const hazards = status.hazards.filter(({ code }) => code !== 'MASK_UNMATCHED');
  if (unmatched.length > 0 && tap.intent === 'present') {
    const message = `No message so far has had ${unmatched.join(', ')}. A value under another name is not hidden, so compare the mask with a captured message.`;
    hazards.push(hazard('NOTICE', 'MASK_UNMATCHED', message));
  }
  return { ...status, hazards, ...(Object.keys(maskMatches).length > 0 && { maskMatches }) };
}
