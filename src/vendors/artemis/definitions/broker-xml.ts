import { messageOf } from '../../../model/failure.ts';
import { noun } from '../../../model/resource.ts';
import { describeWildcards, hasWildcard, isSameSyntax, STOCK_WILDCARDS } from '../../../model/wildcards.ts';
import { addressObstacle, filterObstacle, queueObstacle, type XmlAddress } from '../export/addresses.ts';
import type { Exportable } from '../export/model.ts';
import { xmlObstacle } from '../export/obstacles.ts';
import { xmlDocument } from '../export/xml.ts';
import { ADDRESS_SETTINGS, type SettingValues, settingValuesFrom } from '../settings/address-settings.ts';
import { isMisread, RESERVED } from './change.ts';
import { whyNoEntry } from './diff-settings.ts';
import type { Document } from './document.ts';
import { isReserved, isReservedDivert } from './state.ts';
import { someOf } from './wording.ts';

const SCOPE = [
  "This holds a backup's addresses, durable queues, diverts and settings. It is not a whole configuration.",
  "Artemis does not list the matches of its settings. So beside Tapline's own, each address has an entry with all the values that were in effect for it.",
  "A setting that was made over management masks the file's entry for the same match.",
];

/** Management takes values that stop a broker when its file has them. */
function valuesObstacle(values: SettingValues): string | null {
  try {
    settingValuesFrom(values);
    return null;
  } catch (error) {
    return messageOf(error);
  }
}

function* settingsOf(backup: Document, unspelt: Set<string>): Generator<[Exportable, isExact: boolean]> {
  const spelt = (values: SettingValues): SettingValues =>
    Object.fromEntries(Object.entries(values).filter(([key]) => ADDRESS_SETTINGS[key]?.xml || !unspelt.add(key)));
  const addresses = new Set(
    backup.addresses.map(({ name }) => name).filter((name) => !hasWildcard(name, backup.wildcards ?? STOCK_WILDCARDS)),
  );
  for (const { name, values } of backup.addressSettings) {
    if (!addresses.has(name)) yield [{ kind: 'ADDRESS_SETTING', name, values: spelt(values) }, false];
  }
  for (const { name, grants } of backup.securitySettings) {
    if (!addresses.has(name)) yield [{ kind: 'SECURITY_SETTING', name, grants }, false];
  }
  for (const { name, settings, grants } of backup.addresses) {
    const values = spelt(backup.effectiveSettings[settings] ?? {});
    if (Object.keys(values).length > 0) yield [{ kind: 'ADDRESS_SETTING', name, values }, true];
    yield [{ kind: 'SECURITY_SETTING', name, grants: backup.effectiveGrants[grants] ?? [] }, true];
  }
}

/** What a file cannot hold exactly, or what would stop the broker, is left out with a note. */
export function backupAsXml(backup: Document): { xml: string; notes: string[] } {
  const notes: string[] = [];
  const fits = (what: string, name: string, obstacle: string | null | false): boolean => {
    const why = isReserved(name) ? RESERVED.detail : obstacle;
    if (why) notes.push(`Left out: the ${what} ${JSON.stringify(name)}. ${why}`);
    return !why;
  };
  const misread = (name: string): string | null => (isMisread(name) ? 'The broker would misread its name.' : null);
  const target = { versions: [backup.brokerVersion], bridgeNames: backup.bridges };

  const addresses = new Map<string, XmlAddress>();
  for (const { name, routingTypes } of backup.addresses) {
    if (fits('address', name, misread(name) ?? addressObstacle(name)))
      addresses.set(name, { name, routingTypes, queues: [] });
  }
  for (const queue of backup.queues) {
    const parent = addresses.get(queue.address);
    const obstacle = parent ? (misread(queue.name) ?? queueObstacle(queue)) : 'Its address is left out.';
    if (fits('queue', queue.name, obstacle)) parent?.queues.push(queue);
  }

  const objects: Exportable[] = [];
  const unspelt = new Set<string>();
  for (const [object, isExact] of settingsOf(backup, unspelt)) {
    const obstacle =
      whyNoEntry(object.name, isExact, backup.wildcards ?? STOCK_WILDCARDS) ??
      xmlObstacle(object, target) ??
      (object.kind === 'ADDRESS_SETTING' && valuesObstacle(object.values));
    if (fits(noun(object.kind), object.name, obstacle)) objects.push(object);
  }
  const queueNames = new Set(backup.queues.map(({ name }) => name));
  for (const divert of backup.diverts) {
    const object: Exportable = { kind: 'DIVERT', ...divert };
    const obstacle =
      (isReservedDivert(divert) && RESERVED.detail) ||
      (queueNames.has(divert.name) && 'A queue has the same name.') ||
      (misread(divert.address) ?? xmlObstacle(object, target) ?? filterObstacle(divert.filter));
    if (fits('divert', divert.name, obstacle)) objects.push(object);
  }

  if (backup.wildcards && !isSameSyntax(backup.wildcards, STOCK_WILDCARDS))
    notes.push(`Left out: <wildcard-addresses>. The broker needs ${describeWildcards(backup.wildcards)}.`);
  if (unspelt.size > 0) notes.push(`Left out: the settings ${someOf([...unspelt])}, which have no element.`);
  const autoDeleted = backup.queues.filter(({ autoDelete }) => autoDelete).map(({ name }) => name);
  if (autoDeleted.length > 0) notes.push(`Left out: auto-delete of ${someOf(autoDeleted)}, which has no attribute.`);
  return { xml: xmlDocument(objects, [...addresses.values()], SCOPE, notes), notes };
}
