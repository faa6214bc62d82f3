import type { Progress } from '../model/backup.ts';
import type { PlannedObject, ReportedObject, RestoreObject } from '../port/definitions.ts';
import type { PlanRow, RestoreRow } from './restore-api.ts';
import { hazardLines, inFlags, quoted } from './terminal.ts';

const MODES: Record<PlanRow['mode'], string> = {
  MERGE: 'This is a merge: nothing that is absent from the file is removed.',
  PRUNE: 'This prunes: what is absent from the file is deleted.',
};

/** What matters most comes last, next to the question. */
const ACTIONS: [PlannedObject['action'], string][] = [
  ['EXTRA', 'Only on the broker, and stays'],
  ['SKIP', 'Left out'],
  ['CREATE', 'To create'],
  ['OVERWRITE', 'To overwrite'],
  ['CONFLICT', 'In conflict, and stays as the broker has it'],
  ['DELETE', 'To delete'],
];

const OUTCOMES: [ReportedObject['outcome'], string][] = [
  ['DELETED', 'Deleted'],
  ['CONFLICT', 'In conflict'],
  ['FAILED', 'Failed'],
];

const VERDICTS: Record<RestoreRow['state'], string> = {
  RUNNING: 'is running',
  SUCCEEDED: 'succeeded',
  PARTIAL: 'is incomplete',
  FAILED: 'failed',
  INTERRUPTED: 'was interrupted',
};

/** Only the lists of what loses nothing are cut. */
const HARMLESS: PlannedObject['action'][] = ['CREATE', 'EXTRA'];
const SHORT_LIST = 20;

function group(heading: string, objects: readonly RestoreObject[], limit = Number.POSITIVE_INFINITY): string[] {
  if (objects.length === 0) return [];
  return [
    `${heading} (${objects.length}):`,
    ...objects
      .slice(0, limit)
      .map(({ section, name, detail }) => `  ${section} ${quoted(name)}${detail ? `: ${inFlags(detail)}` : ''}`),
    ...(objects.length > limit ? [`  and ${objects.length - limit} more, which --verbose names`] : []),
  ];
}

export function planLines(
  { broker, vhost, mode, backup, counts, objects, hazards }: PlanRow,
  isVerbose = false,
): string[] {
  return [
    `Plan for ${vhost === null ? '' : `vhost ${quoted(vhost)} of `}broker ${quoted(broker)}, from a file with ${backup.summary}`,
    MODES[mode],
    ...backup.omitted.map((sentence) => `Omitted: ${sentence}`),
    `Unchanged: ${counts.find(({ action }) => action === 'UNCHANGED')?.count ?? 0}`,
    ...ACTIONS.flatMap(([action, heading]) =>
      group(
        heading,
        objects.filter((object) => object.action === action),
        HARMLESS.includes(action) && !isVerbose ? SHORT_LIST : undefined,
      ),
    ),
    ...hazardLines(hazards),
  ];
}

export function progressLine({ phase, done, total }: Progress): string {
  return total > 1 ? `${phase} (${done} of ${total})` : phase;
}

export function reportLines({ id, state, summary, detail }: RestoreRow, objects: readonly ReportedObject[]): string[] {
  return [
    ...OUTCOMES.flatMap(([outcome, heading]) =>
      group(
        heading,
        objects.filter((object) => object.outcome === outcome),
      ),
    ),
    `Restore ${id} ${VERDICTS[state]}${summary ? `: ${summary}` : ''}.${detail ? ` ${detail}` : ''}`,
  ];
}
