import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { STOP_DEADLINE_MS } from '../../src/cli/serve.ts';
import { loadConfig } from '../../src/config/load.ts';
import { fromCondaForge } from '../../src/sandbox/conda.ts';
import { TESTED } from '../../src/sandbox/versions.ts';
import { blocksOf, ROOT, read } from '../docs/blocks.ts';
import { temporaryDirectory } from '../support/directories.ts';
import { gatewayForTest } from '../support/gateway.ts';

// Neither tool talks to an engine or a cluster for what is asked of it here.

const guideBlock = (start) => blocksOf('docs/guides/containers.md').find(({ code }) => code.startsWith(start)).code;
const run = promisify(execFile);

async function tool(name: string, version: string, program: string) {
  const prefix = await fromCondaForge({ name, version, label: program, remedy: 'install micromamba' }, {});
  const env = { PATH: process.env.PATH, HOME: await temporaryDirectory() };
  return async (...args: string[]) => (await run(join(prefix, 'bin', program), args, { cwd: ROOT, env })).stdout;
}

describe('docker-compose.yml', () => {
  let compose: Awaited<ReturnType<typeof tool>>;
  let services = {};
  beforeAll(async () => {
    compose = await tool('docker-compose', '5.5.1', 'docker-compose');
    const cwd = await temporaryDirectory();
    await run('sh', ['-c', guideBlock('for name in').replace(/^docker .*/m, '')], { cwd });
    ({ services } = JSON.parse(await compose('--env-file', join(cwd, '.env'), 'config', '--format', 'json')));
  });

  it("is valid with the guide's secrets, and names one that is missing", async () => {
    expect(Object.keys(services)).toEqual(['artemis', 'gateway', 'postgres', 'rabbitmq']);
    await expect(compose('--env-file', '/dev/null', 'config')).rejects.toThrow(/required variable \w+ is missing/);
  });

  it('pins every image, the brokers to versions that the suites run', () => {
    expect(TESTED.Artemis.map((version) => `apache/artemis:${version}`)).toContain(services.artemis.image);
    expect(TESTED.RabbitMQ.map((version) => `rabbitmq:${version}-management`)).toContain(services.rabbitmq.image);
    expect(services.postgres.image).toMatch(/^postgres:\d+\.\d+$/);
    expect(read('Dockerfile').match(/^FROM \S+/gm)).toEqual(Array(2).fill(expect.stringMatching(/:\d+\.\d+\.\d+-/)));
  });

  it('publishes on loopback only, and waits out a stop', () => {
    const hosts = Object.values(services).flatMap(({ ports }) => ports.map(({ host_ip }) => host_ip));
    expect(new Set(hosts)).toEqual(new Set(['127.0.0.1']));
    expect(Number(/^(\d+)s$/.exec(services.gateway.stop_grace_period)[1]) * 1000).toBeGreaterThan(STOP_DEADLINE_MS);
  });

  it("gives the gateway a configuration that loads, with the other services' passwords", async () => {
    const { gateway, postgres, artemis, rabbitmq } = services;
    expect(read('Dockerfile')).toContain(`"--config", "${gateway.volumes[0].target}"`);
    expect(await loadConfig(gateway.volumes[0].source, gateway.environment)).toMatchObject({
      listen: { port: gateway.ports[0].target },
      store: { url: `postgres://tapline:${postgres.environment.POSTGRES_PASSWORD}@postgres:5432/tapline` },
      brokers: [
        { password: artemis.environment.ARTEMIS_PASSWORD },
        { password: rabbitmq.environment.RABBITMQ_DEFAULT_PASS },
      ],
    });
    await expect(readFile(artemis.volumes[1].source, 'utf8')).resolves.toContain('tapline = tapline');
  });
});

describe('the Helm chart', () => {
  const values = parse(guideBlock('image:'));
  const withConfig = (more) => ({ config: { ...values.config, ...more } });
  const embedded = { replicas: 1, ...withConfig({ store: undefined }) };
  /** The keys of the guide's Secret. */
  const secret = Object.fromEntries(
    [...guideBlock('kubectl create secret').matchAll(/--from-literal=(\w+)/g)].map(([, name]) => [
      name,
      name === 'DATABASE_URL' ? 'postgres://db/tapline' : createHash('sha256').update(name).digest('hex'),
    ]),
  );
  let helm: Awaited<ReturnType<typeof tool>>;
  beforeAll(async () => {
    helm = await tool('kubernetes-helm', '4.2.0', 'helm');
  });

  /** The objects by kind, and the configuration as the gateway would load it from its volume. */
  async function render(changes = {}) {
    const directory = await temporaryDirectory();
    const file = join(directory, 'values.yaml');
    await writeFile(file, stringify({ ...values, ...changes }));
    const documents = parseAllDocuments(await helm('template', 'tapline', 'charts/tapline', '--values', file));
    await helm('lint', '--strict', 'charts/tapline', '--values', file);
    const objects = Object.fromEntries(documents.map((each) => [each.get('kind'), each.toJS()]));
    for (const [name, text] of Object.entries(objects.ConfigMap.data)) await writeFile(join(directory, name), text);
    const pod = objects.Deployment.spec.template;
    const config = await loadConfig(join(directory, 'tapline.yaml'), secret);
    return { objects, pod, container: pod.spec.containers[0], config };
  }

  it("makes several gateways on PostgreSQL from the guide's values", async () => {
    const { objects, pod, container, config } = await render();
    expect(Object.keys(objects).sort()).toEqual(['ConfigMap', 'Deployment', 'PodDisruptionBudget', 'Service']);
    expect(objects.Deployment.spec).toMatchObject({ replicas: 2, strategy: { type: 'RollingUpdate' } });
    expect(objects.Service.spec.selector).toEqual(pod.metadata.labels);
    expect(container).toMatchObject({
      image: `registry.example.com/tapline:${JSON.parse(read('package.json')).version}`,
      envFrom: [{ secretRef: { name: 'tapline' } }],
      securityContext: { readOnlyRootFilesystem: true, allowPrivilegeEscalation: false },
    });
    expect(config).toMatchObject({
      listen: { host: '0.0.0.0', port: container.ports[0].containerPort },
      store: { url: secret.DATABASE_URL },
      brokers: [{ password: secret.ARTEMIS_PASSWORD }],
    });
    const { securityContext, terminationGracePeriodSeconds: grace } = pod.spec;
    expect(securityContext.runAsNonRoot).toBe(true);
    expect(read('Dockerfile')).toContain(`USER ${securityContext.runAsUser}:${securityContext.runAsGroup}\n`);
    expect((grace - container.lifecycle.preStop.exec.command[1]) * 1000).toBeGreaterThan(STOP_DEADLINE_MS);
  });

  it('keeps an embedded store on a volume that outlives the release, for one gateway at a time', async () => {
    const { objects, pod, container, config } = await render(embedded);
    const { name, annotations } = objects.PersistentVolumeClaim.metadata;
    expect(annotations).toEqual({ 'helm.sh/resource-policy': 'keep' });
    expect(objects.Deployment.spec.strategy).toEqual({ type: 'Recreate' });
    expect(pod.spec.volumes).toContainEqual({ name: 'store', persistentVolumeClaim: { claimName: name } });
    expect(container.volumeMounts).toContainEqual({ name: 'store', mountPath: join(config.store.directory, '..') });
  });

  it('probes paths that a gateway answers without a token', async () => {
    const { container } = await render();
    const auth = { tokens: [{ name: 'ops', token: 'secret', role: 'admin' }] };
    const { url } = await gatewayForTest({ brokers: [], auth, store: { directory: await temporaryDirectory() } });
    for (const { httpGet } of [container.startupProbe, container.livenessProbe, container.readinessProbe]) {
      expect(await (await fetch(new URL(httpGet.path, url))).json()).toEqual({
        status: httpGet === container.readinessProbe.httpGet ? 'ready' : 'ok',
      });
    }
  });

  it('passes files, large numbers and pod settings on, and restarts the gateways for a change', async () => {
    const schema = '  # {{ é }}\r\ntype Order { id: ID }\n';
    const { pod, container, config } = await render({
      ...withConfig({
        listen: { port: 8080 },
        limits: { maxCost: 50_000_000_000 },
        store: { url: `postgres://tapline:\${OPS_TOKEN}@db:5432/tapline` },
        views: [{ name: 'orders', tap: 'orders', schema: 'order.graphql' }],
      }),
      files: { 'order.graphql': schema },
      filesSecret: 'keys',
      env: [{ name: 'A', value: 'b' }],
      nodeSelector: { disk: 'ssd' },
      podSecurityContext: { runAsUser: null },
    });
    expect(config).toMatchObject({ listen: { host: '0.0.0.0', port: 8080 }, limits: { maxCost: 50_000_000_000 } });
    expect(config.views.list[0].schema.text).toBe(schema);
    expect(container).toMatchObject({ ports: [{ containerPort: 8080 }], env: [{ name: 'A', value: 'b' }] });
    expect(pod.spec.nodeSelector).toEqual({ disk: 'ssd' });
    expect(pod.spec.securityContext).not.toHaveProperty('runAsUser');
    expect(pod.spec.volumes[0].projected.sources).toContainEqual({ secret: { name: 'keys' } });
    expect(pod.metadata.annotations).not.toEqual((await render()).pod.metadata.annotations);
  });

  it.each([
    ['replicas on the embedded store', { ...embedded, replicas: 2 }, 'Several replicas need PostgreSQL'],
    ['no image', { image: {} }, 'image.repository is missing'],
    ['no auth', withConfig({ auth: undefined }), 'config.auth is missing'],
    ['no brokers', withConfig({ brokers: undefined }), 'config.brokers is missing'],
    ['a store off the volume', { ...embedded, ...withConfig({ store: { directory: '/tmp' } }) }, 'store.directory'],
    ['a misspelt value', { replicaCount: 2 }, 'replicaCount'],
    ['a plain password', withConfig({ brokers: [{ password: '$hunter2"' }] }), 'A password in config'],
    ['a password of digits', withConfig({ brokers: [{ password: 1234 }] }), 'A password in config'],
    ['a plain token', withConfig({ auth: { tokens: [{ token: 'hunter2' }] } }), 'A token in config'],
    ["a password in the store's URL", withConfig({ store: { url: 'postgres://u:hunter2@db/t' } }), 'holds a password'],
  ])('refuses %s', async (_, changes, words) => {
    const { stderr } = await render(changes).catch((error) => error);
    expect(stderr).toContain(words);
    expect(stderr).not.toContain('hunter2');
  });
});
