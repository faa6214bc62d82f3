import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { isLoopback } from '../model/host.ts';
import { ROLES } from '../model/principal.ts';
import { vendors } from '../port/registry.ts';
import { formatPath, type Path, type Problem, valueAt } from './problems.ts';
import { host, password, username } from './values.ts';

/** The rules between values. They read the raw input, so that a wrong value elsewhere does not hide them. */
export function findConflicts(input: unknown): Problem[] {
  const brokers = entriesAt(input, ['brokers']);
  const tokens = entriesAt(input, ['auth', 'tokens']);
  const views = entriesAt(input, ['views']);
  const issuers = entriesAt(input, ['auth', 'oidc']);
  const grants = [...tokens, ...issuers.flatMap((issuer) => entriesAt(input, [...issuer, 'grants']))];
  const nameOf = (entry: Path): string | undefined => textAt(input, [...entry, 'name']);
  const repeated = (key: string, what: string, entries: Path[]): Problem[] =>
    repeats(entries, (entry) => textAt(input, [...entry, key]), what).map(({ path, message }) => ({
      path: [...path, key],
      message,
    }));

  return [
    ...exposureWithoutAuth(input),
    ...(has(input, ['store', 'url']) && has(input, ['store', 'directory'])
      ? [{ path: ['store', 'directory'], message: 'expected either store.url or store.directory, not both.' }]
      : []),
    ...repeated('name', 'a name', brokers),
    ...brokers.flatMap((broker) => repeated('name', 'a name', entriesAt(input, [...broker, 'nodes']))),
    ...brokers.flatMap((broker) => vendorKeyProblems(input, broker)),
    ...schedulesWithoutKey(input, brokers),
    ...authForNobody(input),
    ...repeated('issuer', 'an issuer', issuers),
    ...repeated('name', 'a name', tokens),
    ...repeats(tokens, (token) => digestOf(input, token), 'a token'),
    ...tokens
      .filter((token) => has(input, [...token, 'token']) === has(input, [...token, 'sha256']))
      .map((path) => ({ path, message: 'expected exactly one of the keys token and sha256.' })),
    ...repeated('name', 'a name', views),
    ...Object.entries({ brokers, views }).flatMap(([key, entries]) =>
      grants
        .flatMap((grant) => entriesAt(input, [...grant, key]))
        .filter((path) => !entries.map(nameOf).includes(textAt(input, path)))
        .map((path) => ({ path, message: `expected the name of one of the ${key}.` })),
    ),
    ...grants
      .filter((grant) => lacksRole(input, grant))
      .map((grant) => ({
        path: [...grant, 'role'],
        message: `missing; expected one of ${ROLES.join(', ')}. Only a grant with nothing but views needs none.`,
      })),
  ];
}

function lacksRole(input: unknown, grant: Path): boolean {
  const hasKey = (key: string): boolean => has(input, [...grant, key]);
  return !hasKey('role') && (!hasKey('views') || ['brokers', 'addresses', 'vhosts'].some(hasKey));
}

function exposureWithoutAuth(input: unknown): Problem[] {
  if (has(input, ['auth'])) return [];
  const reason = 'because without auth every caller is an admin.';
  const problems = ['allowedHosts', 'allowedOrigins']
    .flatMap((key) => entriesAt(input, ['listen', key]))
    .filter((path) => textAt(input, path) === '*')
    .map((path) => ({ path, message: `expected a name, not "*", ${reason} List the names, or add auth.tokens.` }));
  const address = host.safeParse(valueAt(input, ['listen', 'host'])).data;
  if (address !== undefined && !isLoopback(address)) {
    const message = `expected a loopback address, ${reason} Use 127.0.0.1, or add auth.tokens.`;
    problems.push({ path: ['listen', 'host'], message });
  }
  return problems;
}

function schedulesWithoutKey(input: unknown, brokers: Path[]): Problem[] {
  const isScheduled = brokers.some((broker) => ['every', 'at'].some((key) => has(input, [...broker, 'backups', key])));
  if (!isScheduled || !has(input, ['store', 'url']) || has(input, ['secretKey'])) return [];
  const message = 'missing; scheduled backups on PostgreSQL are sealed under it. Make one with openssl rand -hex 32.';
  return [{ path: ['secretKey'], message }];
}

function authForNobody(input: unknown): Problem[] {
  const auth = valueAt(input, ['auth']);
  const isEmpty = (key: string): boolean => isDeepStrictEqual(valueAt(auth, [key]) ?? [], []);
  if (typeof auth !== 'object' || auth === null || !isEmpty('tokens') || !isEmpty('oidc')) return [];
  return [{ path: ['auth', 'tokens'], message: 'expected a list with at least one entry, or an issuer in auth.oidc.' }];
}

/** The keys that only brokers of other kinds have. None for an unknown kind. */
export function foreignKeys(
  kind: string | undefined,
  of: 'keys' | 'nodeKeys' = 'keys',
): { key: string; kind: string }[] {
  const own = vendors.find((each) => each.kind === kind)?.config;
  const all = vendors.flatMap(({ kind, config }) => Object.keys(config[of] ?? {}).map((key) => ({ key, kind })));
  return all.filter(({ key }) => own && !own[of]?.[key]);
}

function vendorKeyProblems(input: unknown, broker: Path): Problem[] {
  const own = textAt(input, [...broker, 'kind'])?.toLowerCase();
  const { keys, otherLogin } = vendors.find(({ kind }) => kind === own)?.config ?? {};
  const spared: readonly string[] =
    otherLogin && has(input, [...broker, ...otherLogin.key.split('.')]) ? otherLogin.spares : [];
  const required = z.object({ username, password, ...keys }).safeParse({}).error?.issues ?? [];
  const foreignAt = (entry: Path, of: 'keys' | 'nodeKeys'): Problem[] =>
    foreignKeys(own, of).map(({ key, kind }) => ({
      path: [...entry, key],
      message: `only a broker of kind ${kind} has this key.`,
    }));
  const unwanted = [
    ...foreignAt(broker, 'keys'),
    ...entriesAt(input, [...broker, 'nodes']).flatMap((node) => foreignAt(node, 'nodeKeys')),
    ...(otherLogin?.isExclusive ? spared : []).map((key) => ({
      path: [...broker, key],
      message: `expected either ${key} or ${otherLogin?.key}, not both.`,
    })),
  ];
  return [
    ...required
      .filter(({ path }) => !spared.includes(String(path[0])))
      .map(({ path, message }) => ({ path: [...broker, ...path], message: `missing; ${message}.` }))
      .filter(({ path }) => !has(input, path)),
    ...unwanted.filter(({ path }) => has(input, path)),
  ];
}

function digestOf(input: unknown, token: Path): string | undefined {
  const plain = textAt(input, [...token, 'token']);
  if (plain) return createHash('sha256').update(plain).digest('hex');
  return textAt(input, [...token, 'sha256'])?.toLowerCase();
}

/** Each entry whose key an earlier one has. */
function repeats(entries: Path[], keyOf: (entry: Path) => string | undefined, what: string): Problem[] {
  const keys = entries.map(keyOf);
  return entries.flatMap((path, index) => {
    const first = keys[index] ? entries[keys.indexOf(keys[index])] : undefined;
    if (!first || first === path) return [];
    return { path, message: `expected ${what} of its own, but ${formatPath(first)} has the same.` };
  });
}

function entriesAt(input: unknown, path: Path): Path[] {
  const list = valueAt(input, path);
  return Array.isArray(list) ? list.map((_, index) => [...path, index]) : [];
}

function textAt(input: unknown, path: Path): string | undefined {
  const found = valueAt(input, path);
  return typeof found === 'string' || typeof found === 'number' ? String(found).trim() : undefined;
}

function has(input: unknown, path: Path): boolean {
  return valueAt(input, path) !== undefined;
}
