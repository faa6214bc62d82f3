import { noun } from '../../../model/resource.ts';
import { lostGrants, widenedGrants } from '../settings/grant-quirks.ts';
import { settingOfOurs, settingOfUnknownOrigin, settingOnlyInFile } from './effects.ts';
import type { Examination } from './examine.ts';
import { keysOf, sideBySide } from './fields.ts';
import { whyMaybeIn } from './file.ts';
import type { Layers, PlacedLayer } from './layers.ts';
import { type Difference, type Effects, type Findings, type Note, unverifiable } from './model.ts';

function maskNote({ match, record }: PlacedLayer, kind: Layers['kind']): Note {
  const grants = record?.kind === 'SECURITY_SETTING' ? record.spec.grants : [];
  const isFaulty = lostGrants(grants).length + widenedGrants(grants).length > 0;
  const fault = isFaulty
    ? " The broker also loses or widens some grants of a runtime entry, but not of the file's."
    : '';
  const message = `The file agrees with Tapline's runtime entry, which masks it: a later edit of the file will have no effect.${fault} Release the ${noun(kind)} with this file to clear the runtime entry.`;
  return { code: 'MASKS_FILE', kind, name: match, message };
}

function judge(layer: PlacedLayer, seen: Examination, layers: Layers, isPersistent: boolean): Difference | Note | null {
  const { kind, section } = layers;
  const { match: name, entry, record, recorded } = layer;
  const { file, running, differing, unknown, hidden, isRecordLive, isWithoutEffect } = seen;
  const situation = { isPersistent, record };
  const fieldsOf = (keys: string[]): Difference['fields'] => sideBySide(keys, { file, running, recorded });
  const difference = (state: Difference['state'], message: string, effects: Effects, keys = differing): Difference => ({
    ...unverifiable(kind, name, message),
    state,
    fields: fieldsOf(keys),
    ...effects,
  });

  if (!entry) {
    if (record && !isRecordLive && isWithoutEffect) {
      const message = `Tapline has a record of this ${noun(kind)}, but it shows neither on the broker nor in the file.`;
      return { code: 'RECORD_ONLY', kind, name, message };
    }
    if (!record && differing.length === 0) return null;
    const doubt = whyMaybeIn(section, name);
    if (doubt) return unverifiable(kind, name, `It is Tapline's, and the file may or may not have it. ${doubt}`);
    const keys = [...new Set([...keysOf(recorded), ...differing])];
    if (isRecordLive) {
      const message = `Tapline installed this ${noun(kind)}, and the file has no entry for its match.`;
      return difference('ONLY_RUNNING', message, settingOfOurs(situation, false), keys);
    }
    const message = 'The broker has values under this match, and the file has no entry for it.';
    return difference('ONLY_RUNNING', message, settingOfUnknownOrigin(situation, false), keys);
  }

  if (differing.length === 0) {
    const open = [
      unknown.length > 0 && `The file has a placeholder for ${unknown.join(', ')}.`,
      hidden.length > 0 && `This version of Artemis does not show ${hidden.join(', ')}. The other values agree.`,
    ];
    const doubt = entry.doubt ?? open.find(Boolean);
    if (doubt) return { ...unverifiable(kind, name, doubt), fields: fieldsOf([...new Set([...unknown, ...hidden])]) };
    return record && isPersistent ? maskNote(layer, kind) : null;
  }
  const where = `${differing.join(', ')} (file line ${entry.line})`;
  if (isRecordLive) {
    const message = `Tapline's runtime entry masks the file's, and they differ in ${where}.`;
    return difference('DIFFERENT', message, settingOfOurs(situation, true));
  }
  const notRunning = differing.filter((key) => running.get(key) !== file.get(key));
  if (isWithoutEffect && notRunning.some((key) => entry.fields.has(key))) {
    const message = `The file has it on line ${entry.line}, and the broker shows only what wider matches give.`;
    return difference('ONLY_IN_FILE', message, settingOnlyInFile());
  }
  const message =
    notRunning.length > 0
      ? `The running values differ from the file's in ${where}.`
      : `The broker runs the file's values, and Tapline's record differs in ${where}.`;
  return difference('DIFFERENT', message, settingOfUnknownOrigin(situation, true));
}

export function compareSettings(
  layers: Layers,
  examine: (layer: PlacedLayer) => Examination,
  isPersistent: boolean,
): Findings {
  const findings = [...layers.compared.values()].map((layer) => judge(layer, examine(layer), layers, isPersistent));
  return {
    differences: [
      ...findings.filter((finding) => finding !== null && 'state' in finding),
      ...[...layers.obscure].map(([{ match }, reason]) => unverifiable(layers.kind, match, reason)),
    ],
    notes: findings.filter((finding) => finding !== null && 'code' in finding),
  };
}
