import { type Hazard, hazard } from '../../../model/hazard.ts';
import { type Entry, groupBy } from './entry.ts';

const MOST_NAMED = 10;

/** A hazard of one object. Its message is a sentence or two that can stand for many objects. */
export type Finding = Hazard & { entry: Entry };

/** One hazard for each distinct message, naming its first objects. The order is the same whatever the export's. */
export function hazardsOf(findings: readonly Finding[]): Hazard[] {
  return [...groupBy(findings, ({ message }) => message)]
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([message, group]) => {
      const { severity, code } = group[0] as Finding;
      const labels = group.map(({ entry }) => `${entry.section}: ${entry.label}`).sort();
      const more = labels.length > MOST_NAMED ? `; and ${labels.length - MOST_NAMED} more` : '';
      return hazard(severity, code, `${message} [${labels.slice(0, MOST_NAMED).join('; ')}${more}]`);
    });
}
