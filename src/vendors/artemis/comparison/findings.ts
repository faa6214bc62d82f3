import { isTap, noun, type Tap } from '../../../model/resource.ts';
import { sourceAddress } from '../../../port/registry.ts';
import { whyNotXmlName } from '../export/names.ts';
import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { isRouting, type Routing } from '../routing/model.ts';
import { effectiveGrants, effectiveSettings } from '../settings/effective.ts';
import { compareDiverts } from './diverts.ts';
import type { Force } from './effects.ts';
import type { Section } from './entries.ts';
import { examineAddressSetting, examineSecuritySetting } from './examine.ts';
import { differingKeys, type Fields, grantFields, recordedFields, settingFields } from './fields.ts';
import { asReadBy, type BrokerFile, readBrokerFile, whyMaybeIn } from './file.ts';
import { forceAt } from './force.ts';
import { Layers } from './layers.ts';
import { type ComparedKind, type ComparisonRequest, type Findings, type Note, unverifiable } from './model.ts';
import { readAt, readOperatorsDiverts } from './reading.ts';
import { compareSettings } from './settings.ts';
import { unnamedMatches } from './unnamed.ts';

export function sectionsOf(file: BrokerFile): [ComparedKind, Section][] {
  return Object.entries(file.sections) as [ComparedKind, Section][];
}

/** What holds whatever the broker runs. */
export function findingsInFile(file: BrokerFile): Findings {
  const differences = sectionsOf(file).flatMap(([kind, { doubts, nameless }]) => {
    const reasons = kind === 'DIVERT' ? [...doubts, ...file.otherDoubts] : doubts;
    return [
      ...(reasons.length > 0 ? [unverifiable(kind, null, reasons.slice(0, 10).join(' '))] : []),
      ...nameless.map(({ name, line }) => unverifiable(kind, name, `The name on line ${line} has a placeholder.`)),
    ];
  });
  const notes = [...file.sections.DIVERT.entries.values()].flatMap(({ name, line }): Note[] => {
    const reason = whyNotXmlName(name);
    const message = `A reload takes the name on line ${line}, but a broker may not start with it. ${reason}`;
    return reason ? [{ code: 'INVALID_NAME', kind: 'DIVERT', name, message }] : [];
  });
  return { differences, notes };
}

function notesOnNode(
  node: string,
  isPersistent: boolean,
  taps: readonly Tap[],
  force: (source: string) => Force,
): Note[] {
  if (!isPersistent) {
    const message = `Node ${node} has persistence off: a restart or reload leaves it with only what the file has.`;
    return [{ code: 'NO_PERSISTENCE', kind: null, name: null, message }];
  }
  const message =
    "`config-delete-diverts` is FORCE for this tap's source, so each restart and reload deletes its diverts. A running gateway puts them back, after a gap.";
  return taps
    .filter(({ spec }) => force(sourceAddress(spec)))
    .map(({ name }) => ({ code: 'FORCE_DELETES_TAP', kind: 'TAP', name, message }));
}

export async function findingsOnNode(
  given: BrokerFile,
  node: ArtemisNode,
  request: ComparisonRequest,
): Promise<Findings> {
  const file = asReadBy(given, node.dialect);
  const present = request.records.filter(({ intent }) => intent === 'present');
  const taps = present.filter(isTap);
  const records = present.filter(isRouting);
  const addressLayers = new Layers('ADDRESS_SETTING', file, records);
  const securityLayers = new Layers('SECURITY_SETTING', file, records);
  const section = file.sections.DIVERT;

  const [{ facts, answers }, running] = await Promise.all([
    node.query(({ broker }) => ({ addresses: read(broker, 'AddressNames') })),
    section.coverage === 'NONE' ? [] : readOperatorsDiverts(node),
  ]);
  const unfiled = section.coverage === 'COMPLETE' ? running.filter(({ name }) => !section.entries.has(name)) : [];
  const sources = [...unfiled.map(({ address }) => address), ...taps.map(({ spec }) => sourceAddress(spec))];
  const readSettings = (address: string): Promise<Fields> => effectiveSettings(node, address).then(settingFields);
  const readGrants = (address: string): Promise<Fields> => effectiveGrants(node, address).then(grantFields);
  const [settingsAt, grantsAt] = await Promise.all([
    readAt([...addressLayers.addresses, ...sources], readSettings),
    readAt(securityLayers.addresses, (address) => effectiveGrants(node, address)),
  ]);

  const isPersistent = facts.PersistenceEnabled;
  const force = (source: string): Force => forceAt(source, file, addressLayers, settingsAt(source));
  const all = [
    compareDiverts({ section, running, records, isPersistent, maySeeSecrets: request.maySeeSecrets, forceAt: force }),
    compareSettings(
      addressLayers,
      (layer) => examineAddressSetting(layer, addressLayers, settingsAt, facts),
      isPersistent,
    ),
    compareSettings(securityLayers, (layer) => examineSecuritySetting(layer, grantsAt), isPersistent),
  ];
  const existing = answers.addresses.value<string[]>();
  const unnamed = await Promise.all([
    unnamedMatches(addressLayers, existing, readSettings, isPersistent),
    unnamedMatches(securityLayers, existing, readGrants, isPersistent),
  ]);
  return {
    differences: [...all.flatMap(({ differences }) => differences), ...unnamed.flat()],
    notes: [...all.flatMap(({ notes }) => notes), ...notesOnNode(node.name, isPersistent, taps, force)],
  };
}

/** It names fields, never values: a transformer's may be secret. */
export function whyNotInFile(xml: string, resource: Routing): string | null {
  const section = readBrokerFile(xml).sections[resource.kind];
  const subject = `${noun(resource.kind)} ${JSON.stringify(resource.name)}`;
  const entry = section.entries.get(resource.name);
  if (!entry) return [`The file shows no ${subject}.`, whyMaybeIn(section, resource.name)].filter(Boolean).join(' ');
  const place = `The file's ${subject}, on line ${entry.line},`;
  if (entry.doubt) return `${place} cannot be verified. ${entry.doubt}`;
  if (entry.unknown.size > 0) return `${place} has a placeholder for ${[...entry.unknown].join(', ')}.`;
  const differing = differingKeys(entry.fields, recordedFields(resource));
  if (differing.length > 0) return `${place} differs from Tapline's in ${differing.join(', ')}.`;
  const unfit = resource.kind === 'DIVERT' && whyNotXmlName(resource.name);
  return unfit ? `${place} has a name that may keep a broker from starting. ${unfit}` : null;
}
