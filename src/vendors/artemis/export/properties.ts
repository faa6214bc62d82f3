import { chosenRoutingName, type Divert } from '../routing/divert-model.ts';
import { ADDRESS_SETTINGS } from '../settings/address-settings.ts';
import { normalGrants, permissionKey } from '../settings/grant.ts';
import { commentLines, MASKING, SCOPE, unicodeEscape } from './comments.ts';
import type { Export, Exportable, Spelling } from './model.ts';
import { propertiesObstacle } from './obstacles.ts';

type Property = [key: string, value: string | number | boolean | null | undefined];
/** Makes a name one word of a key, whatever dots it holds. */
type Quote = (name: string) => string;

const STOCK_QUOTE = '"';

const MERGING =
  'Put these lines in etc/broker.properties, or under brokerProperties for the Kubernetes operator. They are laid over broker.xml key by key, so take any entry with the same name or match out of that file.';

const ONLY_XML = 'Left out: the addresses, queues and bridges that Tapline owns. `brokerXml` has them.';

const OWN_FILE =
  'A name holds a double quote, so `key.surround` sets another quote for the whole file. Keep these lines in a properties file of their own.';

/** For `java.util.Properties`. The result is ASCII, since versions differ in the charset that they read. */
function escaped(text: string, special: RegExp): string {
  return text.replace(special, '\\$&').replace(/[^ -~]| $/g, unicodeEscape);
}

function line([key, value]: Property): string {
  // A space at the end is escaped apart, so that no editor or YAML file trims it.
  return `${escaped(key, /[\\=:]| (?!$)/g)}=${escaped(String(value), /\\|^ (?!$)/g)}`;
}

function namesIn(object: Exportable): string[] {
  return [object.name, ...(object.kind === 'SECURITY_SETTING' ? object.grants.map(({ role }) => role) : [])];
}

/** Nothing escapes the quote inside a name, so it must be a character that no name holds. */
function quoteFor(objects: readonly Exportable[]): string {
  const used = new Set(objects.flatMap(namesIn).join(''));
  let quote = [STOCK_QUOTE, "'", '|', '^', '~'].find((each) => !used.has(each));
  for (let code = 0xa1; quote === undefined; code++) {
    if (!used.has(String.fromCodePoint(code))) quote = String.fromCodePoint(code);
  }
  return quote;
}

function divertProperties(divert: Divert): Property[] {
  return [
    ['address', divert.address],
    ['forwardingAddress', divert.forwardingAddress],
    ['routingName', chosenRoutingName(divert)],
    ['filterString', divert.filter],
    ['exclusive', divert.exclusive],
    ['routingType', divert.routingType],
    ['transformerConfiguration.className', divert.transformer?.className],
    // Quotes around a key's last word would become part of the name.
    ...Object.entries(divert.transformer?.properties ?? {}).map(
      ([name, value]): Property => [`transformerConfiguration.properties(${name})`, value],
    ),
  ];
}

function propertiesOf(object: Exportable, quote: Quote): Property[] {
  const under = (collection: string, properties: Property[]): Property[] =>
    properties
      .filter(([, value]) => value !== null && value !== undefined)
      .map(([key, value]) => [`${collection}.${quote(object.name)}.${key}`, value]);
  switch (object.kind) {
    case 'DIVERT':
      return under('divertConfigurations', divertProperties(object));
    case 'ADDRESS_SETTING':
      return under(
        'addressSettings',
        Object.entries(ADDRESS_SETTINGS).map(([key, { property }]) => [`${property}`, object.values[key]]),
      );
    case 'SECURITY_SETTING':
      return under(
        'securityRoles',
        normalGrants(object.grants).flatMap(({ role, permissions }) =>
          permissions.map((permission): Property => [`${quote(role)}.${permissionKey(permission)}`, true]),
        ),
      );
  }
}

function write(objects: readonly Exportable[], introduction: readonly string[], given: readonly string[]): Export {
  const quote = quoteFor(objects);
  const isStock = quote === STOCK_QUOTE;
  const notes = isStock ? [...given] : [...given, OWN_FILE];
  const blocks = [
    commentLines([...introduction, ...notes]).map((text) => `# ${text}`.trimEnd()),
    isStock ? [] : [line(['key.surround', quote])],
    ...objects.map((object) => propertiesOf(object, (name) => `${quote}${name}${quote}`).map(line)),
  ];
  const paragraphs = blocks.filter((lines) => lines.length > 0).map((lines) => `${lines.join('\n')}\n`);
  return { text: paragraphs.join('\n'), notes };
}

export const brokerProperties: Spelling = {
  obstacle: propertiesObstacle,
  fragment: (object) => write([object], [], []),
  document: (objects, notes, topology = []) =>
    write(objects, [...SCOPE, MERGING, MASKING], topology.length > 0 ? [...notes, ONLY_XML] : notes),
};
