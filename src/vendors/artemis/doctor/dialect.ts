import { describeWildcards } from '../../../model/wildcards.ts';
import { type Finding, warning } from '../../../port/diagnosis.ts';
import { keepsDestroyedDiverts, STATE_WILDCARDS, unsafeForTaps, WILDCARDS_UNKNOWN } from '../dialect-hazards.ts';
import type { ArtemisNode } from '../node.ts';

/** What the node's version and wildcard syntax keep Tapline from doing. `tested` is the finding of the number alone. */
export async function dialectFinding(node: ArtemisNode, tested: Finding): Promise<Finding> {
  const { facts } = await node.query(() => ({}));
  const [unsafe] = unsafeForTaps(facts);
  if (unsafe) {
    const refused = keepsDestroyedDiverts(facts) ? 'Taps and diverts' : 'Taps';
    return warning(`${tested.detail} ${refused} are refused here.`, unsafe.message);
  }
  if (!facts.knowsWildcards) return warning(`${tested.detail} ${WILDCARDS_UNKNOWN}`, STATE_WILDCARDS);
  return { ...tested, detail: `${tested.detail} It has ${describeWildcards(facts.wildcards)}.` };
}
