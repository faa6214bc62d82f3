import { create } from 'xmlbuilder2';
import { chosenRoutingName, type Divert } from '../routing/divert-model.ts';
import { ADDRESS_SETTINGS } from '../settings/address-settings.ts';
import { ALL_PERMISSIONS, normalGrants, permissionKey } from '../settings/grant.ts';
import { rolesWith } from '../settings/grant-quirks.ts';
import { queueFields, type XmlAddress } from './addresses.ts';
import { commentLines, MASKING, SCOPE } from './comments.ts';
import type { Exportable, Spelling } from './model.ts';
import { xmlObstacle } from './obstacles.ts';

type Element = ReturnType<typeof create>;

const CORE = 'urn:activemq:core';
const LAYOUT = { prettyPrint: true, indent: '   ' };

const SECTIONS: Record<Exportable['kind'], string> = {
  SECURITY_SETTING: 'security-settings',
  ADDRESS_SETTING: 'address-settings',
  DIVERT: 'diverts',
};

const MERGING =
  "To merge it, copy each entry into the section of the same name in your broker.xml, in place of any entry with the same name or match. A section may appear only once. A divert's name must differ from that of every bridge, cluster connection, federation and broadcast or discovery group in the file.";

/**
 * xmlbuilder2 lets through what looks like a reference, and leaves line breaks for the parser to normalise. The
 * result is ASCII because the broker reads the file in the JVM's default charset, whatever the file declares.
 */
function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replace(/[^ -~]/gu, (character) => `&#${character.codePointAt(0)};`);
}

function add(parent: Element, name: string, attributes: Record<string, string> = {}): Element {
  const element = parent.ele(CORE, name);
  for (const [key, value] of Object.entries(attributes)) element.att(key, escaped(value));
  return element;
}

function addText(parent: Element, name: string, value: string | number | boolean | null): void {
  if (value !== null) add(parent, name).txt(escaped(String(value)));
}

function addDivert(section: Element, divert: Divert): void {
  const element = add(section, 'divert', { name: divert.name });
  addText(element, 'routing-name', chosenRoutingName(divert));
  addText(element, 'address', divert.address);
  addText(element, 'forwarding-address', divert.forwardingAddress);
  if (divert.filter !== null) add(element, 'filter', { string: divert.filter });
  addText(element, 'exclusive', divert.exclusive);
  addText(element, 'routing-type', divert.routingType);
  if (!divert.transformer) return;
  const transformer = add(element, 'transformer');
  addText(transformer, 'class-name', divert.transformer.className);
  for (const [key, value] of Object.entries(divert.transformer.properties))
    add(transformer, 'property', { key, value });
}

function addEntry(section: Element, object: Exportable): void {
  if (object.kind === 'DIVERT') {
    addDivert(section, object);
  } else if (object.kind === 'ADDRESS_SETTING') {
    const element = add(section, 'address-setting', { match: object.name });
    for (const [key, { xml }] of Object.entries(ADDRESS_SETTINGS)) {
      if (xml) addText(element, xml, object.values[key] ?? null);
    }
  } else {
    const element = add(section, 'security-setting', { match: object.name });
    const grants = normalGrants(object.grants);
    for (const permission of ALL_PERMISSIONS) {
      const roles = rolesWith(grants, permission).join(',');
      if (roles) add(element, 'permission', { type: permissionKey(permission), roles });
    }
  }
}

function addSections(parent: Element, objects: readonly Exportable[]): void {
  for (const [kind, name] of Object.entries(SECTIONS)) {
    const entries = objects.filter((object) => object.kind === kind);
    if (entries.length === 0) continue;
    const section = add(parent, name);
    for (const entry of entries) addEntry(section, entry);
  }
}

function addAddress(section: Element, { name, routingTypes, queues }: XmlAddress): void {
  const address = add(section, 'address', { name });
  for (const type of routingTypes) {
    const group = add(address, type.toLowerCase());
    for (const queue of queues.filter(({ routingType }) => routingType === type)) {
      const element = add(group, 'queue', queueFields(queue));
      if (queue.filter !== null) add(element, 'filter', { string: queue.filter });
    }
  }
}

/** Takes only what has no obstacle. `scope` says what the file holds. */
export function xmlDocument(
  objects: readonly Exportable[],
  addresses: readonly XmlAddress[],
  scope: readonly string[],
  notes: readonly string[],
): string {
  const document = create({ version: '1.0', encoding: 'UTF-8' });
  const lines = commentLines([...scope, MERGING, ...notes]);
  document.com(`\n${lines.map((line) => line && `   ${line}`).join('\n')}\n`);
  const core = add(document.ele('urn:activemq', 'configuration'), 'core');
  addSections(core, objects);
  if (addresses.length > 0) {
    const section = add(core, 'addresses');
    for (const address of addresses) addAddress(section, address);
  }
  return `${document.end(LAYOUT)}\n`;
}

export const brokerXml: Spelling = {
  obstacle: xmlObstacle,

  // The schema knows an entry only inside its section.
  fragment(object) {
    const document = create();
    addSections(document, [object]);
    return { text: `${document.end({ ...LAYOUT, headless: true })}\n`, notes: [] };
  },

  document: (objects, notes) => ({ text: xmlDocument(objects, [], [...SCOPE, MASKING], notes), notes: [...notes] }),
};
