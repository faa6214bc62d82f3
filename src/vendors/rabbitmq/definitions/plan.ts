import { type Hazard, hazard } from '../../../model/hazard.ts';
import type { Document } from './document.ts';
import { LISTS } from './entry.ts';
import { type Pruning, planExtras } from './extras.ts';
import { hazardsOf } from './findings.ts';
import { planMerge, type Step } from './merge.ts';
import type { OwnedEntries } from './owned.ts';
import type { Target } from './target.ts';

export interface Plan {
  steps: Step[];
  hazards: Hazard[];
}

const LIST_ORDER = Object.keys(LISTS);

/** The broker would answer 500 to the one, and pour every vhost's objects into one for the other. */
export function scopeHazard(file: Document, vhost: string | null): Hazard | null {
  if (file.isVhost === (vhost !== null)) return null;
  const message = file.isVhost
    ? "The file holds one vhost's objects. Name the vhost to restore them into."
    : "The file holds a whole broker's objects, which would all be poured into the one vhost. Name no vhost.";
  return hazard('BLOCKING', 'WRONG_SCOPE', message);
}

function fileHazards({ entries, unknownLists }: Document, prune: boolean): Hazard[] {
  const hazards = [...unknownLists].sort().map((name) => {
    const message = `RabbitMQ would ignore the section ${JSON.stringify(name)}. It knows ${LIST_ORDER.join(', ')}.`;
    return hazard('HARMFUL', 'UNKNOWN_SECTION', message);
  });
  // With pruning an empty file does mean something, and is a hazard on any broker.
  if (entries.length > 0 || prune) return hazards;
  return [
    ...hazards,
    hazard('BLOCKING', 'NOTHING_TO_RESTORE', 'The file holds no objects. Check that it is the right one.'),
  ];
}

/** An export's order changes when the broker restarts. */
function inOrder({ entry: one }: Step, { entry: other }: Step): number {
  return LIST_ORDER.indexOf(one.list) - LIST_ORDER.indexOf(other.list) || (one.key < other.key ? -1 : 1);
}

/** Pure. */
export function planRestore(file: Document, target: Target, owned: OwnedEntries, pruning: Pruning | null): Plan {
  const merge = planMerge(file, target, owned);
  const extras = planExtras(file, target, owned, pruning);
  return {
    steps: [...merge.steps, ...extras.steps].sort(inOrder),
    hazards: [...fileHazards(file, pruning !== null), ...hazardsOf([...merge.findings, ...extras.findings])],
  };
}
