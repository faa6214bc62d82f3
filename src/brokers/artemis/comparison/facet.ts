import type { ComparisonFacet } from '../../../model/comparison.ts';
import type { ArtemisNode } from '../node.ts';

export function artemisComparison(_nodeNamed: (name: string) => ArtemisNode): ComparisonFacet {
  return { whyNotInFile: () => 'The file was not read.' };
}
