import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Certificates } from './certificates.ts';

export interface BrokerUser {
  username: string;
  password: string;
}

export interface BrokerUsers {
  /** The stock role `amq`. */
  admin: BrokerUser;
  /** Roles `amq` and `tapline`. */
  gateway: BrokerUser;
  /** Role `app`: everything on `#` but `manage`. */
  app: BrokerUser;
}

export interface BrokerSettings {
  name: string;
  users: BrokerUsers;
  port: number;
  managementPort: number;
  certificates: Certificates | undefined;
  deniedOperations: readonly string[];
}

/** Where a broker runs, as the broker sees it. */
export interface Placement {
  etc: string;
  host: string;
  /** A full distribution, with a web console and every protocol; or bare jars, with a Jolokia agent. */
  flavour: 'distribution' | 'jars';
}

export type EtcFiles = { 'broker.xml': string } & Record<string, string | Buffer>;

export const KEY_STORE = 'server.p12';

/** The stock etc/ with our users, ports and restrictions. All versions and both runtimes run on it. */
export async function renderEtc(stockEtc: string, settings: BrokerSettings, placement: Placement): Promise<EtcFiles> {
  const stock = (file: string): Promise<string> => readFile(join(stockEtc, file), 'utf8');
  const { admin, gateway, app } = settings.users;
  const deniedBy = (flavour: Placement['flavour']): readonly string[] =>
    placement.flavour === flavour ? settings.deniedOperations : [];
  return {
    'broker.xml': brokerXml(await stock('broker.xml'), settings, placement),
    'bootstrap.xml': bootstrapXml(await stock('bootstrap.xml'), settings, placement),
    'management.xml': managementXml(await stock('management.xml'), deniedBy('distribution')),
    'jolokia-access.xml': jolokiaPolicy(await stock('jolokia-access.xml'), deniedBy('jars')),
    'login.config': await stock('login.config'),
    'log4j2.properties': await stock('log4j2.properties'),
    'artemis-users.properties': [admin, gateway, app].map((user) => `${user.username} = ${user.password}\n`).join(''),
    'artemis-roles.properties': `amq = ${admin.username},${gateway.username}\ntapline = ${gateway.username}\napp = ${app.username}\n`,
    ...(settings.certificates && { [KEY_STORE]: settings.certificates.keyStore }),
  };
}

function brokerXml(stock: string, { name, port, certificates }: BrokerSettings, placement: Placement): string {
  const keyStore = encodeURI(join(placement.etc, KEY_STORE));
  const tls = certificates ? `sslEnabled=true;keyStorePath=${keyStore};keyStorePassword=${certificates.password};` : '';
  let xml = replace(stock, '<name>sandbox</name>', `<name>${escapeXml(name)}</name>`);
  // Otherwise a nearly full disk blocks every producer.
  xml = replace(xml, '<max-disk-usage>90<', '<max-disk-usage>100<');
  xml = replace(xml, 'tcp://127.0.0.1:61616?', `tcp://${placement.host}:${port}?${tls}`);
  if (placement.flavour === 'jars') xml = replace(xml, 'CORE,AMQP,STOMP,HORNETQ,MQTT,OPENWIRE', 'CORE,AMQP,MQTT');
  return xml.replace(/(<permission type="(?!manage")\w+" roles="amq)"/g, '$1,app"');
}

function bootstrapXml(stock: string, { managementPort, certificates }: BrokerSettings, placement: Placement): string {
  const keyStore = escapeXml(join(placement.etc, KEY_STORE));
  const binding = certificates
    ? `uri="https://${placement.host}:${managementPort}" keyStorePath="${keyStore}" keyStorePassword="${certificates.password}"`
    : `uri="http://${placement.host}:${managementPort}"`;
  const brokerXmlUrl = escapeXml(`file:${pathToFileURL(join(placement.etc, 'broker.xml')).pathname}`);
  const xml = replace(stock, /<server configuration="[^"]*"/, `<server configuration="${brokerXmlUrl}"`);
  return replace(xml, /uri="http:[^"]*:8161"/, binding);
}

/** An exact method name wins over the stock patterns, and nobody has this role. */
function managementXml(stock: string, denied: readonly string[]): string {
  const match = '<match domain="org.apache.activemq.artemis">';
  const rules = denied.map((operation) => `<access method="${escapeXml(operation)}" roles="nobody"/>`);
  return replace(stock, match, match + rules.join(''));
}

function jolokiaPolicy(stock: string, denied: readonly string[]): string {
  if (denied.length === 0) return stock;
  // The policy compares an operation as the request spells it, which may be with its signature.
  // An entry with a `*` is read as a regular expression.
  const operations = denied.map(
    (name) => `<operation>${escapeXml(name)}</operation><operation>${escapeXml(name)}[(]*</operation>`,
  );
  const deny = `<deny><mbean><name>org.apache.activemq.artemis:*</name>${operations.join('')}</mbean></deny>`;
  return replace(stock, '</restrict>', `${deny}</restrict>`);
}

export function replace(text: string, old: string | RegExp, replacement: string): string {
  if (typeof old === 'string' ? !text.includes(old) : !old.test(text)) {
    throw new Error(`The stock Artemis configuration has no ${old}.`);
  }
  return text.replace(old, () => replacement);
}

export function escapeXml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
