import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type ArtemisServer, startArtemis } from '../../src/sandbox/artemis.ts';
import { TESTED } from '../../src/sandbox/versions.ts';
import { ADDRESS_SETTINGS } from '../../src/vendors/artemis/settings/address-settings.ts';
import { divertXml, settingXml, tapline, verdicts } from '../comparison/support.ts';
import { temporaryDirectory } from '../support/directories.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { byHand } from '../support/traffic.ts';

const NAMESPACES = 'xmlns="urn:activemq:core" xmlns:xi="http://www.w3.org/2001/XInclude"';
const rooted = (xml) => xml.replace(/^<[\w-]+/, `$& ${NAMESPACES}`);
const include = (href, body = '') => `<xi:include href="${href}">${body}</xi:include>`;

const PROPERTIES = String.raw`# Laid over the XML
addressSettings.#.maxDeliveryAttempts = 7
addressSettings."orders.#".expiryAddress:orders.\
    expired
addressSettings."orders.#".maxSizeBytes 20M
addressSettings."orders.#".enableMetrics=off
addressesSettings."old.name".redeliveryDelay=1
addressesSettings."old.name".redeliveryDelay=2
addressSettings."dropped.#"=-
securityRoles.#.app.consume=false
securityRoles.#.audit.browse=true
securityRoles."orders.#".amq.send=true
securityRoles.#.gone=-
divertConfigurations.nested.filterString=city = 'Z\u00fcrich'
divertConfigurations.dropped=-
divertConfigurations."a.b".address=a.in
divertConfigurations."a.b".forwardingAddress=a.out
divertConfigurations."a.b".routingName=a.b
divertConfigurations.full.address=full.in
divertConfigurations.full.forwardingAddress=full.out
divertConfigurations.full.exclusive=true
divertConfigurations.full.routingType=ANYCAST
divertConfigurations.full.transformerConfiguration.className=org.apache.activemq.artemis.core.server.transformer.AddHeadersTransformer
divertConfigurations.full.transformerConfiguration.properties=a=b,c=d
divertConfigurations.full.transformerConfiguration.properties.one=1
divertConfigurations.full.transformerConfiguration.properties(t.wo)=2
globalMaxSize=100M
`;

function everyKey(version) {
  const samples = { boolean: 'TRUE', int: '2', long: '2', double: '0.50', string: 'a b ' };
  return Object.values(ADDRESS_SETTINGS)
    .filter(({ property, since }) => property && (since?.[1] ?? 0) <= Number(version.split('.')[1]))
    .map(({ property, type, enum: choice }) => {
      const value = /SizeBytes/.test(property) ? 2097152 : choice ? Object.keys(choice.values).at(-1) : samples[type];
      return `addressSettings."all.#".${property}=${value}\n`;
    })
    .join('');
}

/** The stock broker.xml in parts, each named in another way. */
function split(xml: string, version: string) {
  const [security] = /<security-settings>.*<\/security-settings>/s.exec(xml);
  const [settings] = /<address-settings>.*<\/address-settings>/s.exec(xml);
  const added = include('orders.xml') + settingXml('dropped.#', '<expiry-delay>5</expiry-delay>');
  const optional = include('optional.xml', `<xi:fallback>${divertXml('fallback')}</xi:fallback>`);
  return {
    'broker.xml': xml
      .replace(security, () => include('etc/security.xml'))
      .replace(settings, () => include(`\${artemis.instance}/etc/settings.xml`) + include('./etc/diverts.xml')),
    'security.xml': rooted(security.replace('roles="', '$&gone,')),
    'settings.xml': rooted(settings.replace('</address-settings>', `${added}$&`)),
    'orders.xml': rooted(settingXml('orders.#', '<max-delivery-attempts>3</max-delivery-attempts>')),
    'diverts.xml': rooted(`<diverts>${include('one%20divert.xml')}${optional}${divertXml('dropped')}</diverts>`),
    'one divert.xml': rooted(divertXml('nested')),
    'broker.properties': PROPERTIES + everyKey(version),
  };
}

describe.each(TESTED.Artemis.slice(-2))('Artemis %s, started from split files and properties', (version) => {
  let broker: ArtemisServer;
  let gateway: TestGateway;
  let files: ReturnType<typeof split>;
  beforeAll(async () => {
    broker = await startArtemis({ version, editEtc: (etc) => (files = split(etc['broker.xml'], version)) });
    gateway = await startTestGateway(await configFor(broker));
  });
  afterAll(async () => {
    await gateway?.stop();
    await broker?.destroy();
  });

  /** On a checkout of the files. Null leaves one out. */
  async function drift(changes: Record<string, string | null> = {}, ...flags: string[]) {
    const directory = await temporaryDirectory();
    for (const [name, text] of Object.entries({ ...files, ...changes })) {
      if (text !== null) await writeFile(join(directory, name), text);
    }
    return tapline(['drift', '--url', gateway.url, '-b', 'main', '-f', join(directory, 'broker.xml'), ...flags]);
  }

  it('has no drift from them, and the report names each file', async () => {
    const { status, stdout } = await drift();
    expect(stdout).toMatch(/\nNo drift\.\n$/);
    expect(stdout).toContain('XInclude on line 1 of diverts.xml: one divert.xml');
    expect(stdout).toContain('Properties: broker.properties');
    expect(status).toBe(0);
  });

  it('differs from a changed include or property, also with --allow-unverifiable', async () => {
    const { status, stdout } = await drift(
      {
        'orders.xml': files['orders.xml'].replace('>3<', '>4<'),
        'broker.properties': files['broker.properties']
          .replace('=a.out', '=b.out')
          .replace('audit.browse', 'audit.send'),
      },
      '--allow-unverifiable',
    );
    expect(stdout).toContain('maxDeliveryAttempts (file line 1 of orders.xml, and line 3 of broker.properties)');
    expect(stdout).toContain('forwardingAddress: file "b.out", running "a.out"');
    expect(stdout).toContain('audit: file "SEND", running "BROWSE"');
    expect([status, stdout]).toEqual([1, expect.stringContaining('Drift. 3 differences')]);
  });

  it('needs its properties, which --properties may name elsewhere', async () => {
    const path = join(await temporaryDirectory(), 'site.properties');
    await writeFile(path, files['broker.properties']);
    const other = { 'broker.properties': '' };
    const results = await Promise.all([drift(other), drift(other, '--properties', path)]);
    expect(results.map(({ status }) => status)).toEqual([1, 0]);
  });

  it('is never said to have no drift when an include is missing', async () => {
    const missing = { 'diverts.xml': null };
    const [strict, lenient] = await Promise.all([drift(missing), drift(missing, '--allow-unverifiable')]);
    expect(strict).toMatchObject({ status: 1, stdout: expect.stringMatching(/There is no .*Cannot tell\./s) });
    expect(lenient).toMatchObject({ status: 0, stdout: expect.stringContaining('Compared in part') });
    expect(lenient.stdout).not.toContain('No drift');
  });

  it('is not compared with a file that only the XML names, although the gateway could open it', async () => {
    const path = join(await temporaryDirectory(), 'divert.xml');
    await writeFile(path, divertXml('secret'));
    expect(await verdicts(gateway, include(path), true)).toEqual(
      ['<address-settings>', '<diverts>', '<security-settings>'].map((name) => `UNVERIFIABLE ${name}`),
    );
  });

  it('differs once it is changed by hand', async () => {
    await byHand(broker).addSettings('orders.#', { maxDeliveryAttempts: 9 });
    expect(await drift()).toMatchObject({ status: 1, stdout: expect.stringContaining('file "3", running "9"') });
  });
});
