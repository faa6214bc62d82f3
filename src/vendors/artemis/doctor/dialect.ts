import { describeWildcards } from '../../../model/wildcards.ts';
import { type Finding, warning } from '../../../port/diagnosis.ts';
import {
  keepsDestroyedDiverts,
  STATE_WILDCARDS,
  unsafeForTaps,
  type VersionFacts,
  WILDCARDS_UNKNOWN,
} from '../dialect-hazards.ts';

/** What the node's version and wildcard syntax keep Tapline from doing. `tested` is the finding of the number alone. */
export function dialectFinding(facts: VersionFacts, tested: Finding): Finding {
  const [unsafe] = unsafeForTaps(facts);
  if (unsafe) {
    const refused = keepsDestroyedDiverts(facts) ? 'Taps and diverts' : 'Taps';
    return warning(`${tested.detail} ${refused} are refused here.`, unsafe.message);
  }
  if (!facts.knowsWildcards) return warning(`${tested.detail} ${WILDCARDS_UNKNOWN}`, STATE_WILDCARDS);
  return { ...tested, detail: `${tested.detail} It has ${describeWildcards(facts.wildcards)}.` };
}
