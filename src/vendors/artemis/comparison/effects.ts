import type { Routing } from '../routing/model.ts';
import { always, type Effects, type Outcome } from './model.ts';

// What Artemis does with a file. It keeps what was made over management in its journal. At a start or reload the
// file's divert wins over the journal's, and the journal's setting over the file's.

export interface Situation {
  isPersistent: boolean;
  record: Routing | undefined;
}

/** Whether `config-delete-diverts` will be FORCE for a source address; null if that cannot be told. */
export type Force = boolean | null;

const NOT_BUILT: Outcome = { effect: 'LOST', message: 'A broker built from the file lacks it.' };
const BUILT: Outcome = { effect: 'FILE_APPLIES', message: "A broker built from the file has the file's." };

function effects(onRestart: Outcome, onFreshDeployment: Outcome, onReload = onRestart): Effects {
  return { onRestart, onReload, onFreshDeployment };
}

/** Adds what Tapline does in turn when the broker drops or changes something of ours. */
function withReaction(plain: Effects, { record }: Situation): Effects {
  if (!record) return plain;
  const reaction =
    record.spec.onDrift === 'REPAIR' ? 'A running gateway then puts its own back.' : 'Tapline then reports drift.';
  const extended = ({ effect, message }: Outcome): Outcome =>
    effect === 'LOST' || effect === 'FILE_APPLIES'
      ? { effect, message: `${message} ${reaction}` }
      : { effect, message };
  return effects(extended(plain.onRestart), extended(plain.onFreshDeployment), extended(plain.onReload));
}

const FORGOTTEN = 'The broker has persistence off, and keeps only what the file has.';

export function divertOnlyRunning(situation: Situation, force: Force): Effects {
  const next = (): Outcome => {
    if (!situation.isPersistent) return { effect: 'LOST', message: FORGOTTEN };
    if (force === false) return { effect: 'UNCHANGED', message: 'The broker keeps it in its journal.' };
    return force
      ? { effect: 'LOST', message: 'The broker deletes it: `config-delete-diverts` is FORCE for its source.' }
      : {
          effect: 'UNKNOWN',
          message: 'The broker deletes it if `config-delete-diverts` is then FORCE for its source.',
        };
  };
  return withReaction(effects(next(), NOT_BUILT), situation);
}

export function divertOnlyInFile(): Effects {
  return always('FILE_APPLIES', "The broker creates the file's divert.");
}

/** `changed` and `kept` are the differing fields that a reload does and does not apply. */
export function divertDifferent(situation: Situation, changed: readonly string[], kept: readonly string[]): Effects {
  if (changed.length + kept.length === 0) {
    return withReaction(always('FILE_APPLIES', "The broker already runs the file's divert."), situation);
  }
  const wins: Outcome = { effect: 'FILE_APPLIES', message: "The file's divert replaces the running one." };
  const partly: Outcome = {
    effect: changed.length > 0 ? 'FILE_APPLIES' : 'UNCHANGED',
    message: `A reload updates the divert in place, which leaves ${kept.join(' and ')} as it runs until a restart.`,
  };
  return withReaction(effects(wins, BUILT, kept.length > 0 ? partly : wins), situation);
}

/** For a match that has our runtime entry. */
export function settingOfOurs(situation: Situation, isInFile: boolean): Effects {
  const message = isInFile
    ? "Tapline's runtime entry masks the file's whole entry for this match."
    : 'The broker keeps it in its journal.';
  const next: Outcome = situation.isPersistent
    ? { effect: 'UNCHANGED', message }
    : { effect: isInFile ? 'FILE_APPLIES' : 'LOST', message: FORGOTTEN };
  return withReaction(effects(next, isInFile ? BUILT : NOT_BUILT), situation);
}

/** For running values that no record accounts for: a runtime entry and an older file look the same. */
export function settingOfUnknownOrigin(situation: Situation, isInFile: boolean): Effects {
  const next: Outcome = situation.isPersistent
    ? {
        effect: 'UNKNOWN',
        message: "The running values stay if a runtime entry gives them; if not, the file's apply.",
      }
    : { effect: isInFile ? 'FILE_APPLIES' : 'LOST', message: FORGOTTEN };
  return withReaction(effects(next, isInFile ? BUILT : NOT_BUILT), situation);
}

export function settingOnlyInFile(): Effects {
  const message = "The file's entry applies, unless the match has a runtime entry that changes nothing and masks it.";
  return effects({ effect: 'FILE_APPLIES', message }, BUILT);
}
