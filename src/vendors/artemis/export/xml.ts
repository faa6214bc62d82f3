import { create } from 'xmlbuilder2';
import { chosenRoutingName, type Divert } from '../routing/divert-model.ts';
import { ADDRESS_SETTINGS } from '../settings/address-settings.ts';
import { ALL_PERMISSIONS, normalGrants, permissionKey } from '../settings/grant.ts';
import { rolesWith } from '../settings/grant-quirks.ts';
import { bridgeFields } from '../topology/bridge.ts';
import type { OwnedBridge, Topology } from '../topology/model.ts';
import { queueAttributes } from '../topology/queue.ts';
import { queueFields, type XmlAddress } from './addresses.ts';
import { commentLines, MASKING, SCOPE } from './comments.ts';
import type { Exportable, Spelling } from './model.ts';
import { xmlObstacle } from './obstacles.ts';
import { addressEntries } from './topology.ts';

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

function add(parent: Element, name: string, attributes: Record<string, string | number | boolean> = {}): Element {
  const element = parent.ele(CORE, name);
  for (const [key, value] of Object.entries(attributes)) element.att(key, escaped(String(value)));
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

function addBridge(section: Element, { name, spec }: OwnedBridge): void {
  const element = add(section, 'bridge', { name });
  for (const [key, value] of Object.entries(bridgeFields(spec))) addText(element, key, value);
  // A placeholder, which the broker fills from its own environment.
  addText(element, 'password', spec.passwordEnv && `\${${spec.passwordEnv}}`);
  if (spec.filter !== null) add(element, 'filter', { string: spec.filter });
  const connectors = add(element, 'static-connectors');
  for (const connector of spec.staticConnectors) addText(connectors, 'connector-ref', connector);
}

function addTopology(parent: Element, records: readonly Topology[]): void {
  let addresses: Element | undefined;
  for (const { name, routingTypes, queues } of addressEntries(records)) {
    addresses ??= add(parent, 'addresses');
    const address = add(addresses, 'address', { name });
    for (const type of [...routingTypes].sort()) {
      const group = add(address, type.toLowerCase());
      for (const queue of queues.filter(({ spec }) => spec.routingType === type)) {
        const element = add(group, 'queue', queueAttributes(queue.name, queue.spec));
        if (queue.spec.filter !== null) add(element, 'filter', { string: queue.spec.filter });
        addText(element, 'durable', queue.spec.durable);
      }
    }
  }
  let bridges: Element | undefined;
  for (const record of records.filter((each) => each.kind === 'BRIDGE')) {
    bridges ??= add(parent, 'bridges');
    addBridge(bridges, record);
  }
}

/** The schema knows an entry only inside its section. */
function fragmentOf(addTo: (document: Element) => void): string {
  const document = create();
  addTo(document);
  return `${document.end({ ...LAYOUT, headless: true })}\n`;
}

export function topologyXml(record: Topology): string {
  return fragmentOf((document) => addTopology(document, [record]));
}

/** Takes only what has no obstacle. `scope` says what the file holds. */
export function xmlDocument(
  objects: readonly Exportable[],
  addresses: readonly XmlAddress[],
  scope: readonly string[],
  notes: readonly string[],
  topology: readonly Topology[] = [],
): string {
  const document = create({ version: '1.0', encoding: 'UTF-8' });
  const lines = commentLines([...scope, MERGING, ...notes]);
  document.com(`\n${lines.map((line) => line && `   ${line}`).join('\n')}\n`);
  const core = add(document.ele('urn:activemq', 'configuration'), 'core');
  addSections(core, objects);
  addTopology(core, topology);
  if (addresses.length > 0) {
    const section = add(core, 'addresses');
    for (const address of addresses) addAddress(section, address);
  }
  return `${document.end(LAYOUT)}\n`;
}

export const brokerXml: Spelling = {
  obstacle: xmlObstacle,

  fragment: (object) => ({ text: fragmentOf((document) => addSections(document, [object])), notes: [] }),

  document: (objects, notes, topology) => ({
    text: xmlDocument(objects, [], [...SCOPE, MASKING], notes, topology),
    notes: [...notes],
  }),
};
