import type { Resource } from '../../../model/resource.ts';
import type { Routing } from '../routing/model.ts';

export type ComparedKind = Routing['kind'];

export const DIFFERENCE_STATES = {
  ONLY_RUNNING: 'The broker has it, and the file does not.',
  ONLY_IN_FILE: 'The file has it, and nothing of it shows on the broker.',
  DIFFERENT: "The running values, or those in Tapline's record, are not the file's.",
  UNVERIFIABLE:
    'It cannot be told, because of a placeholder, an XInclude that was not followed or an unread node, for example.',
} as const;

export const EFFECTS = {
  UNCHANGED: 'It stays as it runs now.',
  FILE_APPLIES: 'It becomes what the file says.',
  LOST: 'The broker is left without it.',
  UNKNOWN: 'That depends on something that Tapline cannot see.',
} as const;

export const COVERAGES = {
  COMPLETE: 'The text stands for all of this kind, so one that it lacks is a difference.',
  NAMED: 'Only those that the text names were compared.',
  NONE: 'The text says nothing of this kind.',
} as const;

export const NOTE_CODES = {
  MASKS_FILE: "Tapline's runtime entry agrees with the file's today, and hides later edits of it.",
  RECORD_ONLY: 'Tapline has a record of something that neither the broker nor the file has.',
  FORCE_DELETES_TAP: "Under this file, each restart and reload deletes a tap's diverts.",
  NO_PERSISTENCE: 'The broker keeps only its file over a restart or reload.',
  INVALID_NAME: 'The file has a divert name that may keep a broker from starting.',
} as const;

export type Coverage = keyof typeof COVERAGES;

/** Null stands for no value. */
export interface FieldDifference {
  field: string;
  file: string | null;
  running: string | null;
  recorded: string | null;
}

export interface Outcome {
  effect: keyof typeof EFFECTS;
  message: string;
}

/** What happens once the broker is given the file. */
export interface Effects {
  onRestart: Outcome;
  onReload: Outcome;
  onFreshDeployment: Outcome;
}

export interface Difference extends Effects {
  kind: ComparedKind;
  /** A divert's name, a setting's match, or `<section>` for all of a kind. */
  name: string;
  state: keyof typeof DIFFERENCE_STATES;
  message: string;
  /** Null when the file alone is the cause. */
  node: string | null;
  fields: FieldDifference[];
  ownership: Resource | null;
}

/** Worth knowing, and no difference. */
export interface Note {
  code: keyof typeof NOTE_CODES;
  kind: Resource['kind'] | null;
  name: string | null;
  message: string;
}

export interface Findings {
  differences: Difference[];
  notes: Note[];
}

export interface UnreadNode {
  node: string;
  reason: string;
}

export interface Comparison extends Findings {
  scope: { kind: ComparedKind; coverage: Coverage }[];
  isFragment: boolean;
  comparedNodes: string[];
  unreadNodes: UnreadNode[];
}

export interface ComparisonRequest {
  records: readonly Resource[];
  /** If not, secret values are not even compared: a verdict on each guess would give them away. */
  maySeeSecrets: boolean;
}

export const SECTION_NAMES: Record<ComparedKind, string> = {
  DIVERT: 'diverts',
  ADDRESS_SETTING: 'address-settings',
  SECURITY_SETTING: 'security-settings',
};

export function always(effect: Outcome['effect'], message: string): Effects {
  const outcome = { effect, message };
  return { onRestart: outcome, onReload: outcome, onFreshDeployment: outcome };
}

/** `name` is null for all of a kind. */
export function unverifiable(kind: ComparedKind, name: string | null, message: string): Difference {
  return {
    kind,
    name: name ?? `<${SECTION_NAMES[kind]}>`,
    state: 'UNVERIFIABLE',
    message,
    node: null,
    fields: [],
    ownership: null,
    ...always('UNKNOWN', 'It cannot be told.'),
  };
}
