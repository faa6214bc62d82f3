import { chosenRoutingName, type Divert } from '../routing/divert-model.ts';
import { ADDRESS_SETTINGS, type SettingValues } from '../settings/address-settings.ts';
import { type Grant, normalGrants } from '../settings/grant.ts';
import { ignoredKeys } from '../settings/jolokia.ts';
import { whyNotAttribute, whyNotContent, whyNotLiteral } from '../settings/text.ts';
import type { Exportable, ExportTarget } from './model.ts';
import { whyNotXmlName } from './names.ts';

/** Gives the end of a sentence about the text, or null. */
type Rule = (text: string) => string | null;

/** The ways in which a kind of file takes text. */
type Place = 'divertName' | 'match' | 'role' | 'address' | 'filter' | 'propertyName' | 'propertyValue' | 'setting';

type Part = [label: string, place: Place, text: string | null];

function divertParts(divert: Divert): Part[] {
  return [
    ['name', 'divertName', divert.name],
    ['address', 'address', divert.address],
    ['forwarding address', 'address', divert.forwardingAddress],
    ['routing name', 'address', chosenRoutingName(divert)],
    ['filter', 'filter', divert.filter],
    ["transformer's class", 'address', divert.transformer?.className ?? null],
    ...Object.entries(divert.transformer?.properties ?? {}).flatMap(([name, value]): Part[] => [
      [`transformer's property name ${JSON.stringify(name)}`, 'propertyName', name],
      [`transformer's value for ${JSON.stringify(name)}`, 'propertyValue', value],
    ]),
  ];
}

function partsOf(object: Exportable): Part[] {
  if (object.kind === 'DIVERT') return divertParts(object);
  const entries: Part[] =
    object.kind === 'ADDRESS_SETTING'
      ? Object.entries(object.values).map(([key, value]) => [`\`${key}\``, 'setting', String(value)])
      : normalGrants(object.grants).map(({ role }) => [`role ${JSON.stringify(role)}`, 'role', role]);
  return [['match', 'match', object.name], ...entries];
}

function textObstacle(object: Exportable, rules: Record<Place, Rule[]>): string | null {
  for (const [label, place, text] of partsOf(object)) {
    const reason = text === null ? null : rules[place].map((rule) => rule(text)).find(Boolean);
    if (reason) return `Its ${label} ${reason}.`;
  }
  return null;
}

function keyObstacle(values: SettingValues, spelling: 'xml' | 'property', { versions }: ExportTarget): string | null {
  const unspelt = Object.keys(values).find((key) => !ADDRESS_SETTINGS[key]?.[spelling]);
  if (unspelt) return `There is no ${spelling === 'xml' ? 'element' : 'property'} for its \`${unspelt}\`.`;
  for (const version of versions) {
    const [unknown] = ignoredKeys(values, version);
    if (unknown) return `Artemis ${version} does not know its \`${unknown}\`.`;
  }
  return null;
}

function refusing(pattern: RegExp, reason: string): Rule {
  return (text) => (pattern.test(text) ? reason : null);
}

const notEmpty = refusing(/^$/, 'is empty');

const XML_RULES: Record<Place, Rule[]> = {
  divertName: [],
  match: [whyNotAttribute],
  role: [notEmpty, whyNotContent, refusing(/,/, 'holds a comma, which separates roles')],
  address: [notEmpty, whyNotContent],
  filter: [whyNotAttribute],
  propertyName: [whyNotAttribute],
  propertyValue: [whyNotAttribute],
  setting: [whyNotContent],
};

function idObstacle(name: string, { bridgeNames }: ExportTarget): string | null {
  const rule = whyNotXmlName(name);
  if (rule) return `Its name is not an XML ID. ${rule}`;
  return bridgeNames.includes(name)
    ? 'A bridge has the same name, and a broker.xml that holds both stops the broker from starting.'
    : null;
}

export function xmlObstacle(object: Exportable, target: ExportTarget): string | null {
  return (
    (object.kind === 'DIVERT' ? idObstacle(object.name, target) : null) ??
    (object.kind === 'ADDRESS_SETTING' ? keyObstacle(object.values, 'xml', target) : null) ??
    textObstacle(object, XML_RULES)
  );
}

const notClass = refusing(/\.class$/, 'ends in `.class`, which the broker reads as a Java class to load');
const AS_KEY = [notEmpty, whyNotLiteral, notClass];
const AS_VALUE = [
  whyNotLiteral,
  refusing(/^-$/, 'is `-`, which the broker reads as an order to remove'),
  refusing(/^ENC\(.*\)$/s, 'has the form `ENC(...)`, which the broker decodes as a masked password'),
];

const PROPERTIES_RULES: Record<Place, Rule[]> = {
  // These two are also given to their objects as the value of `name`.
  divertName: [...AS_KEY, ...AS_VALUE],
  role: [...AS_KEY, ...AS_VALUE],
  match: AS_KEY,
  address: [notEmpty, ...AS_VALUE],
  filter: AS_VALUE,
  propertyName: [notEmpty, whyNotLiteral, refusing(/\)/, 'holds `)`, which ends a key')],
  propertyValue: AS_VALUE,
  setting: [...AS_VALUE, notClass],
};

function grantsObstacle(grants: readonly Grant[]): string | null {
  return normalGrants(grants).length > 0 ? null : 'It grants nothing, and properties cannot make an empty entry.';
}

export function propertiesObstacle(object: Exportable, target: ExportTarget): string | null {
  return (
    (object.kind === 'SECURITY_SETTING' ? grantsObstacle(object.grants) : null) ??
    (object.kind === 'ADDRESS_SETTING' ? keyObstacle(object.values, 'property', target) : null) ??
    textObstacle(object, PROPERTIES_RULES)
  );
}
