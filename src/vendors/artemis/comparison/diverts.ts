import type { Divert } from '../routing/divert-model.ts';
import type { Routing } from '../routing/model.ts';
import { divertDifferent, divertOnlyInFile, divertOnlyRunning, type Force, type Situation } from './effects.ts';
import type { FileEntry, Section } from './entries.ts';
import {
  divertFields,
  type Fields,
  keysOf,
  recordedFields,
  type Sides,
  sideBySide,
  TRANSFORMER_PROPERTY,
} from './fields.ts';
import { whyMaybeIn } from './file.ts';
import { type Difference, type Findings, type Note, unverifiable } from './model.ts';

export interface DivertComparison {
  section: Section;
  running: readonly Divert[];
  records: readonly Routing[];
  isPersistent: boolean;
  maySeeSecrets: boolean;
  forceAt(source: string): Force;
}

const HIDDEN = '(hidden)';

function isSecret(key: string): boolean {
  return key.startsWith(TRANSFORMER_PROPERTY);
}

function masked(fields: Fields | undefined): Fields | undefined {
  return fields && new Map([...fields].map(([key, value]) => [key, isSecret(key) ? HIDDEN : value]));
}

/** A reload makes a divert anew only for another source or exclusivity. Otherwise these stay as they run. */
function keptByReload(keys: readonly string[], file: Fields): string[] {
  if (keys.includes('address') || keys.includes('exclusive')) return [];
  return keys.filter(
    (key) => key === 'routingName' || (key.startsWith('transformer.') && !file.has('transformer.className')),
  );
}

function inBoth(entry: FileEntry, sides: Sides, situation: Situation, maySeeSecrets: boolean): Difference | null {
  const { file, running, recorded } = sides;
  const unknown = [...entry.unknown];
  // An include may supply any field that the entry lacks, or has by default.
  const known = entry.doubt ? [] : keysOf(file, running, recorded).filter((key) => !entry.unknown.has(key));
  const notRunning = known.filter((key) => running?.get(key) !== file?.get(key));
  const differing = known.filter(
    (key) => notRunning.includes(key) || (recorded && recorded.get(key) !== file?.get(key)),
  );
  if (differing.length > 0) {
    const where = `${differing.join(', ')} (file line ${entry.line})`;
    const message =
      notRunning.length > 0
        ? `The running divert differs from the file's in ${where}.`
        : `The broker runs the file's divert, and Tapline's record differs in ${where}.`;
    const kept = keptByReload(notRunning, entry.fields);
    const changed = notRunning.filter((key) => !kept.includes(key));
    return {
      ...unverifiable('DIVERT', entry.name, message),
      state: 'DIFFERENT',
      fields: sideBySide(differing, sides),
      ...divertDifferent(situation, changed, kept),
    };
  }
  const secrets = maySeeSecrets ? [] : known.filter(isSecret);
  const doubts = [
    entry.doubt,
    unknown.length > 0 && `The file has a placeholder for ${unknown.join(', ')}.`,
    secrets.length > 0 && "A transformer's values are compared only for the role operator.",
  ].filter(Boolean);
  if (doubts.length === 0) return null;
  return {
    ...unverifiable('DIVERT', entry.name, doubts.join(' ')),
    fields: sideBySide([...unknown, ...secrets], sides),
  };
}

export function compareDiverts(comparison: DivertComparison): Findings {
  const { section, isPersistent, maySeeSecrets, forceAt } = comparison;
  const diverts = new Map(comparison.running.map((divert) => [divert.name, divert]));
  const records = new Map(comparison.records.filter(({ kind }) => kind === 'DIVERT').map((each) => [each.name, each]));
  const others = section.coverage === 'COMPLETE' ? [...diverts.keys(), ...records.keys()] : [];
  const shown = maySeeSecrets ? (fields: Fields | undefined) => fields : masked;

  function judge(name: string): Difference | Note | null {
    const [entry, divert, record] = [section.entries.get(name), diverts.get(name), records.get(name)];
    const sides = {
      file: shown(entry?.fields),
      running: shown(divert && divertFields(divert)),
      recorded: shown(record && recordedFields(record)),
    };
    const situation = { isPersistent, record };
    if (entry && divert) return inBoth(entry, sides, situation, maySeeSecrets);
    const fields = sideBySide(keysOf(sides.file, sides.running), sides);
    if (entry) {
      const message = `The file has it on line ${entry.line}, and the broker has no divert of this name.`;
      return { ...unverifiable('DIVERT', name, message), state: 'ONLY_IN_FILE', fields, ...divertOnlyInFile() };
    }
    const doubt = whyMaybeIn(section, name);
    if (!divert) {
      const message = 'Tapline has a record of this divert, but it shows neither on the broker nor in the file.';
      return { code: 'RECORD_ONLY', kind: 'DIVERT', name, message };
    }
    if (doubt) return unverifiable('DIVERT', name, `The broker runs it, and the file may or may not have it. ${doubt}`);
    const force = forceAt(divert.address);
    const fate = force && isPersistent ? ' FORCE deletion will remove it at the next restart or reload.' : '';
    const message = `The broker runs ${record ? "this divert of Tapline's" : 'this divert'}, and the file lacks it.${fate}`;
    const effects = divertOnlyRunning(situation, force);
    return { ...unverifiable('DIVERT', name, message), state: 'ONLY_RUNNING', fields, ...effects };
  }

  const findings = [...new Set([...section.entries.keys(), ...others])].map(judge);
  return {
    differences: findings.filter((finding) => finding !== null && 'state' in finding),
    notes: findings.filter((finding) => finding !== null && 'code' in finding),
  };
}
