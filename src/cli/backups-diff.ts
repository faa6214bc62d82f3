import type { FieldDifference, ObjectDifference } from '../backup/difference.ts';
import { counted } from '../model/plural.ts';
import { GatewayClient, type Page } from './client.ts';
import { EXIT, print, printJson } from './terminal.ts';

interface DiffOptions {
  url: string;
  broker?: string;
  vhost?: string;
  check?: boolean;
  json?: boolean;
}

const DIFFERENCE = `query ($from: ID!, $to: ID, $broker: String, $vhost: String, $after: String) {
  backupDifference(from: $from, to: $to, broker: $broker, vhost: $vhost) {
    objects(first: 10000, after: $after) {
      nodes { section name change fields { name before after isSecret } }
      pageInfo { hasNextPage endCursor }
    }
  }
}`;

export const LIVE = 'live';
const SIGNS = { ADDED: '+', REMOVED: '-', CHANGED: '~' };
const NAMES_IN_A_LINE = 5;

function fieldText({ name, before, after }: FieldDifference): string {
  return before === after ? `${name} differs (secret)` : `${name} ${before ?? 'none'} -> ${after ?? 'none'}`;
}

/** Objects that changed alike share a line: one setting of Artemis can change a thousand addresses. */
export function differenceLines(objects: readonly ObjectDifference[]): string[] {
  const lines = new Map<unknown, { start: string; names: string[]; end: string }>();
  for (const object of objects) {
    const start = `${SIGNS[object.change]} ${object.section} `;
    const end = object.change === 'CHANGED' ? `: ${object.fields.map(fieldText).join('; ')}` : '';
    const key = end ? start + end : object;
    if (!lines.get(key)?.names.push(object.name)) lines.set(key, { start, names: [object.name], end });
  }
  return [...lines.values()].map(({ start, names, end }) => {
    const more = names.length > NAMES_IN_A_LINE ? ` and ${counted(names.length - NAMES_IN_A_LINE, 'other')}` : '';
    return start + names.slice(0, NAMES_IN_A_LINE).join(', ') + more + end;
  });
}

export async function runDiff(
  from: string,
  to: string,
  { url, broker, vhost, check, json }: DiffOptions,
): Promise<void> {
  const objects = await new GatewayClient(url).all(
    DIFFERENCE,
    { from, to: to === LIVE ? null : to, broker, vhost },
    (data: { backupDifference: { objects: Page<ObjectDifference> } }) => data.backupDifference.objects,
  );
  if (json) printJson({ from, to, objects });
  else if (objects.length === 0) print('No difference in what a backup holds.');
  else for (const line of differenceLines(objects)) print(line);
  if (check && objects.length > 0) process.exitCode = EXIT.failed;
}
