import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { z } from 'zod';
import { type Narrowing, ROLES, type Role } from '../model/principal.ts';
import type {
  BrokerSettings,
  GrantSettings,
  IssuerSettings,
  NodeSettings,
  TokenSettings,
  ViewSettings,
} from '../model/settings.ts';
import { fromVendors, vendors } from '../port/registry.ts';
import { backupKeys, backupSettings, keepKeys } from './backups.ts';
import { clientCertificate } from './client-certificate.ts';
import { type Config, LOG_LEVELS } from './config.ts';
import { foreignKeys } from './conflicts.ts';
import { queueMetrics } from './metrics.ts';
import * as value from './values.ts';
import { mapping } from './values.ts';

/** A mapping that may be absent, or left empty because its keys are commented out. */
function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape, z.core.$strict>>> {
  return z.preprocess((given) => given ?? {}, mapping(shape)).prefault({});
}

function list<Item extends z.ZodType>(item: Item, least: 0 | 1 = 0): z.ZodArray<Item> {
  const error = least === 0 ? 'expected a list' : 'expected a list with at least one entry';
  return z.array(item, { error }).min(least, { error });
}

const grantKeys = {
  role: value.oneOf(ROLES).optional(),
  views: list(value.name, 1).optional(),
  brokers: list(value.name, 1).optional(),
  addresses: list(value.addressPattern, 1).optional(),
  vhosts: list(value.pattern, 1).optional(),
};

type GivenGrant = Narrowing & { role?: Role | undefined; views?: string[] | undefined };

function grantOf({ role, views, ...narrowing }: GivenGrant): GrantSettings {
  const isNarrowed = Object.values(narrowing).some((each) => each !== undefined);
  return { role: role ?? null, ...(views && { views }), ...(isNarrowed && { narrowing }) };
}

const token = mapping({
  name: value.name,
  token: value.token.optional(),
  sha256: value.hex256.optional(),
  ...grantKeys,
  claims: z.record(z.string(), z.unknown(), { error: 'expected a mapping of names to values' }).optional(),
}).transform(
  ({ name, token = '', sha256, claims, ...grant }): TokenSettings => ({
    name,
    sha256: sha256 ?? createHash('sha256').update(token).digest(),
    ...grantOf(grant),
    ...(claims && { claims }),
  }),
);

const issuer = mapping({
  issuer: value.identityUrl,
  audience: value.pattern,
  jwksUrl: value.identityUrl.optional(),
  claim: value.pattern.prefault('groups'),
  grants: list(mapping({ claim: value.pattern.optional(), value: value.pattern, ...grantKeys }), 1),
  dashboard: mapping({
    clientId: value.pattern,
    label: value.pattern.optional(),
    scope: value.pattern.prefault('openid'),
    parameters: z.record(z.string(), value.pattern, { error: 'expected a mapping' }).optional(),
    origins: list(value.origin).prefault([]),
  }).optional(),
}).transform(
  ({ jwksUrl = null, claim: usual, grants, dashboard, ...rest }): IssuerSettings => ({
    ...rest,
    ...(dashboard && { dashboard: { ...dashboard, label: dashboard.label ?? new URL(rest.issuer).host } }),
    jwksUrl,
    grants: grants.map(({ claim = usual, value, ...grant }) => ({ claim, value, ...grantOf(grant) })),
  }),
);

/** Deleting a list's last entry leaves its key empty, and that must still withdraw the entry. */
function emptiable<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess((given) => given ?? [], list(item)).prefault([]);
}

function tls(directory: string): z.ZodType<BrokerSettings['tls']> {
  return section({
    caFile: value.certificateFile(directory).optional(),
    certFile: value.certificateFile(directory).optional(),
    keyFile: value.textFile(directory).optional(),
    passphrase: value.matching('a passphrase that is not empty', /./s).optional(),
  }).transform(({ caFile, ...given }, context) => {
    const pair = clientCertificate(given);
    if (!('at' in pair)) return { ca: caFile, ...pair };
    context.addIssue({ code: 'custom', path: [pair.at], message: pair.message });
    return z.NEVER;
  });
}

function node(): z.ZodType<NodeSettings> {
  return mapping({
    name: value.name,
    management: value.nodeUrl('http'),
    amqp: value.nodeUrl('amqp'),
    ...fromVendors(({ config }) => z.object(config.nodeKeys).partial().shape),
    // A key that a program gives as undefined must not hide the broker's value.
  }).transform(
    (given) => Object.fromEntries(Object.entries(given).filter(([, each]) => each !== undefined)) as typeof given,
  );
}

function broker(directory: string): z.ZodType<BrokerSettings> {
  return mapping({
    name: value.name,
    kind: value.oneOf(vendors.map(({ kind }) => kind)),
    // Which of these a broker needs depends on its kind, which conflicts.ts checks.
    username: value.username.optional(),
    password: value.password.optional(),
    ...fromVendors(({ config }) => z.object(config.keys).partial().shape),
    tls: tls(directory),
    requestTimeout: value.duration('10ms', '1h').prefault('10s'),
    maxRequestsPerSecond: value.integer(1, 1_000_000).prefault(100),
    metrics: queueMetrics.optional(),
    backups: section({ ...backupKeys, keep: section(keepKeys) }).transform(backupSettings),
    nodes: list(node(), 1),
  }).transform(({ username = '', password = '', requestTimeout, ...rest }) => {
    const foreign = foreignKeys(rest.kind).map(({ key }) => key);
    const own = Object.fromEntries(Object.entries(rest).filter(([key]) => !foreign.includes(key))) as typeof rest;
    return { ...own, username, password, requestTimeoutMs: requestTimeout };
  });
}

function view(directory: string): z.ZodType<ViewSettings> {
  return mapping({
    name: value.matching(
      'a name of letters, digits and _ that starts with a letter, other than node',
      /^(?!node$)[A-Za-z]\w{0,99}$/,
    ),
    tap: value.name,
    schema: value.textFile(directory),
    type: value.pattern.optional(),
    where: value.matching('a CEL expression', /\S/).optional(),
    key: value.pattern.optional(),
    typePrefix: value.matching('letters and digits that start with a letter', /^[A-Za-z]\w*$/).optional(),
    trustedDocuments: value.textFile(directory).optional(),
  });
}

/** Room for one body as text, JSON and base64, however it is escaped. A string cannot be much longer than 500 MiB. */
function responseBytesFor(maxBodyBytes: number): number {
  return Math.min(Math.max(64 * 2 ** 20, 16 * maxBodyBytes), 500 * 2 ** 20);
}

/** Checks each value by itself; conflicts.ts has the rules between values. Paths resolve against `directory`. */
export function configSchema(directory: string): z.ZodType<Config> {
  return mapping({
    listen: section({
      host: value.host.prefault('127.0.0.1'),
      port: value.integer(0, 65_535).prefault(4000),
      allowedHosts: list(value.allowedHost).optional(),
      allowedOrigins: list(value.allowedOrigin).prefault([]),
    }),
    store: section({
      url: value.postgresUrl.optional(),
      directory: value.path(directory).optional(),
      installationId: value.installationId.optional(),
    }),
    secretKey: value.hex256.optional(),
    reconcileInterval: value.duration('10ms', '24h').prefault('10s'),
    leaseTime: value.duration('500ms', '5m').prefault('6s'),
    audit: section({ retention: value.duration('1s', '3650d').prefault('90d') }),
    capture: section({ maxBodyBytes: value.size('0B', '256MiB').prefault('256KiB') }),
    limits: section({
      maxRequestBytes: value.size('1KiB', '64MiB').prefault('1MiB'),
      maxResponseBytes: value.size('1KiB', '500MiB').optional(),
      maxDepth: value.integer(1, 100).prefault(15),
      maxAliases: value.integer(0, 10_000).prefault(50),
      maxTokens: value.integer(250, 100_000).prefault(2000),
      maxCost: value.integer(1, 10 ** 15).prefault(10_000_000),
      maxOperationsPerSocket: value.integer(1, 100_000).prefault(100),
      maxSubscriptionsPerPrincipal: value.integer(1, 1_000_000).prefault(2000),
      maxRequestsPerMinute: value.integer(1, 1_000_000_000).prefault(120_000),
      maxFailedLoginsPerMinute: value.integer(1, 1_000_000_000).prefault(60),
      maxStall: value.duration('100ms', '24h').prefault('10m'),
    }).transform(({ maxStall, ...rest }) => ({ ...rest, maxStallMs: maxStall })),
    log: section({ level: value.oneOf(LOG_LEVELS).prefault('info') }),
    auth: mapping({ tokens: emptiable(token), oidc: emptiable(issuer) }).optional(),
    views: emptiable(view(directory)),
    brokers: list(broker(directory)),
  }).transform(({ listen, store, secretKey, reconcileInterval, leaseTime, audit, auth, limits, views, ...rest }) => ({
    ...rest,
    views: { list: views, lines: [] },
    limits: { ...limits, maxResponseBytes: limits.maxResponseBytes ?? responseBytesFor(rest.capture.maxBodyBytes) },
    // DNS rebinding gains a page nothing without a token, and a proxy or container is reached by names we cannot know.
    listen: { ...listen, allowedHosts: listen.allowedHosts ?? (auth ? ['*'] : []), allowsProxies: auth !== undefined },
    store: {
      ...(store.url ? { url: store.url } : { directory: store.directory ?? resolve(directory, 'data') }),
      ...(store.installationId && { installationId: store.installationId }),
    },
    secretKey: secretKey ?? null,
    reconcileIntervalMs: reconcileInterval,
    leaseTimeMs: leaseTime,
    audit: { retentionMs: audit.retention },
    auth: auth ?? null,
  }));
}
