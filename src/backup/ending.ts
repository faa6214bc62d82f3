import { RESTORE_OUTCOMES, type ReportedObject } from '../port/definitions.ts';
import type { Ending } from '../store/jobs.ts';
import type { Restore } from '../store/restores.ts';
import { countBy, spellCounts } from './counts.ts';

const NAMED_IN_DETAIL = 5;
const UNKNOWN = 'The broker may hold a part of the backup. A new plan shows what is missing.';

export const INTERRUPTED: Ending<Restore> = {
  state: 'INTERRUPTED',
  detail: `The gateway stopped or lost the store while this restore was running. ${UNKNOWN}`,
};

/** For a restore that has no report. */
export function failed(cause: string, hasWritten: boolean): Ending<Restore> {
  const detail = `${cause} ${hasWritten ? UNKNOWN : 'Nothing was written to the broker.'}`;
  return { state: 'FAILED', detail };
}

/** One object that conflicts or failed rules out success. */
export function endingOf(report: readonly ReportedObject[]): Ending<Restore> {
  const counts = countBy(
    RESTORE_OUTCOMES,
    report.map(({ outcome }) => outcome),
  );
  const summary = spellCounts(counts);
  const wrong = report.filter(({ outcome }) => outcome === 'CONFLICT' || outcome === 'FAILED');
  if (wrong.length === 0) return { state: 'SUCCEEDED', summary, detail: null, counts };

  const named = wrong
    .slice(0, NAMED_IN_DETAIL)
    .map(({ section, name, outcome }) => `${section} ${JSON.stringify(name)} (${outcome.toLowerCase()})`);
  const more = wrong.length > named.length ? `, and ${wrong.length - named.length} more` : '';
  const isAllFailed = counts.FAILED > 0 && counts.RESTORED + counts.DELETED === 0;
  const detail = `Not as planned, or not as the backup has it: ${named.join(', ')}${more}. The report says why.`;
  return { state: isAllFailed ? 'FAILED' : 'PARTIAL', summary, detail, counts };
}
