import { type Hazard, type HazardCode, type HazardSeverity, hazard } from '../../../model/hazard.ts';
import type { Entry } from './entry.ts';

const MOST_NAMED = 10;

/** A hazard of one object. `text` is a sentence or two that can stand for many objects. */
export interface Concern {
  severity: HazardSeverity;
  code: HazardCode;
  text: string;
}

export type Finding = Concern & { entry: Entry };

export function concern(severity: HazardSeverity, code: HazardCode, text: string): Concern {
  return { severity, code, text };
}

/** One hazard for each distinct text, naming its first objects. The order is the same whatever the export's. */
export function hazardsOf(findings: readonly Finding[]): Hazard[] {
  const groups = new Map<string, Concern & { labels: string[] }>();
  for (const { entry, ...rest } of findings) {
    const group = groups.get(rest.text) ?? { ...rest, labels: [] };
    group.labels.push(`${entry.section}: ${entry.label}`);
    groups.set(rest.text, group);
  }
  return [...groups.values()]
    .sort((one, other) => (one.text < other.text ? -1 : 1))
    .map(({ severity, code, text, labels }) => {
      const more = labels.length > MOST_NAMED ? `; and ${labels.length - MOST_NAMED} more` : '';
      return hazard(severity, code, `${text} [${labels.sort().slice(0, MOST_NAMED).join('; ')}${more}]`);
    });
}
