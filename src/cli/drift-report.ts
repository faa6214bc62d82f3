import { noun } from '../model/resource.ts';
import { type BrokerRow, label, type OwnedRow } from './owned.ts';
import { quoted } from './terminal.ts';

type Kind = OwnedRow['kind'];
type Coverage = 'COMPLETE' | 'NAMED' | 'NONE';

interface DifferenceRow extends Record<'onRestart' | 'onReload' | 'onFreshDeployment', { message: string }> {
  kind: Kind;
  name: string;
  state: string;
  message: string;
  node: string | null;
  fields: ({ field: string } & Record<'file' | 'running' | 'recorded', string | null>)[];
  ownership: { installedBy: string } | null;
}

export interface ComparisonRow {
  isFragment: boolean;
  scope: { kind: Kind; coverage: Coverage }[];
  unreadNodes: { node: string }[];
  differences: DifferenceRow[];
  notes: { kind: Kind | null; name: string | null; message: string }[];
}

/** A file that was read with broker.xml, or was not. */
export interface FileRow {
  role: string;
  /** Null if none was read; `note` then says why. */
  name: string | null;
  note: string | null;
}

/** What `--json` prints. */
export interface DriftReport {
  verdict: 'NO_DRIFT' | 'PARTIAL' | 'DRIFT' | 'UNKNOWN';
  /** Why the verdict is not NO_DRIFT. */
  reasons: string[];
  broker: BrokerRow;
  owned: OwnedRow[];
  files: FileRow[];
  /** Null without a file, or if the broker could not be read. */
  comparison: ComparisonRow | null;
}

const VERDICTS: Record<DriftReport['verdict'], string> = {
  NO_DRIFT: 'No drift.',
  PARTIAL: 'Compared in part, with no difference there.',
  DRIFT: 'Drift.',
  UNKNOWN: 'Cannot tell.',
};

const ONLY_A_PART = 'No difference in what the text covers. The rest was not compared.';

const COVERED: Record<Coverage, string> = { COMPLETE: 'all', NAMED: 'only the named', NONE: 'no' };

const UNLISTED_MATCHES =
  '  Note: Artemis lists no matches. One that neither the file nor Tapline names may go unseen, and does if it covers no address yet.';

function ownedLines(resource: OwnedRow): string[] {
  const { state, detail, drift } = resource.status;
  const fields = drift.map((each) => {
    const place = each.name === resource.name ? '' : ` of ${label(each)}`;
    return `${each.field}${place} on node ${each.node}: expected ${quoted(each.expected)}, found ${quoted(each.actual)}`;
  });
  return [`  ${state} ${label(resource)}`, ...[detail ?? [], fields].flat().map((line) => `    ${line}`)];
}

function differenceLines(difference: DifferenceRow): string[] {
  const { state, message, node, fields, ownership, onRestart, onReload, onFreshDeployment } = difference;
  const owner = ownership ? `, installed by ${ownership.installedBy}` : '';
  const values = fields.map(({ field, file, running, recorded }) => {
    const record = recorded === null || recorded === running ? '' : `, recorded ${quoted(recorded)}`;
    return `${field}: file ${quoted(file)}, running ${quoted(running)}${record}`;
  });
  const next =
    onRestart.message === onReload.message
      ? [`Restart or reload: ${onRestart.message}`]
      : [`Restart: ${onRestart.message}`, `Reload: ${onReload.message}`];
  const effects = state === 'UNVERIFIABLE' ? [] : [...next, `Fresh deployment: ${onFreshDeployment.message}`];
  return [
    `  ${state} ${label(difference)}${node === null ? '' : ` on node ${node}`}${owner}`,
    ...[message, ...values, ...effects].map((line) => `    ${line}`),
  ];
}

function fileLine({ role, name, note }: FileRow): string {
  return `  ${role}: ${name ?? `none. ${note}`}`;
}

function comparisonLines({ scope, isFragment, differences, notes }: ComparisonRow): string[] {
  const covered = scope.map(({ kind, coverage }) => `${COVERED[coverage]} ${noun(kind)}s`).join(', ');
  return [
    `Compared with the ${isFragment ? 'fragment' : 'file'} (${covered}):`,
    ...(differences.length > 0 ? differences.flatMap(differenceLines) : ['  No difference.']),
    ...(scope.some(({ kind, coverage }) => kind.endsWith('_SETTING') && coverage === 'COMPLETE')
      ? [UNLISTED_MATCHES]
      : []),
    ...notes.map(
      ({ kind, name, message }) => `  Note${kind && name !== null ? ` on ${label({ kind, name })}` : ''}: ${message}`,
    ),
    '',
  ];
}

export function reportLines({ verdict, reasons, broker, owned, files, comparison }: DriftReport): string[] {
  const isPart = comparison?.isFragment || comparison?.scope.some(({ coverage }) => coverage !== 'COMPLETE');
  // With a file, the comparison says for each what the notices can only warn of.
  const notices = comparison ? [] : new Set(owned.map(({ driftNotice }) => driftNotice));
  return [
    `Owned on broker ${quoted(broker.name)}:`,
    ...(owned.length > 0 ? owned.flatMap(ownedLines) : ['  Nothing.']),
    ...[...notices].map((notice) => `  Note: ${notice}`),
    ...broker.warnings.map((warning) => `  Orphan: ${warning}`),
    '',
    ...(files.length > 0 ? ['Read with the file:', ...files.map(fileLine), ''] : []),
    ...(comparison ? comparisonLines(comparison) : []),
    [verdict === 'NO_DRIFT' && isPart ? ONLY_A_PART : VERDICTS[verdict], ...reasons].join(' '),
  ];
}
