import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readDocument } from '../../src/vendors/rabbitmq/definitions/document.ts';
import { rabbitFormat } from '../../src/vendors/rabbitmq/definitions/facet.ts';
import { canonicalJson, exactJson, parseQuickly, parseStrictly } from '../../src/vendors/rabbitmq/definitions/json.ts';
import { planRestore, scopeHazard } from '../../src/vendors/rabbitmq/definitions/plan.ts';
import { hideSecrets } from '../../src/vendors/rabbitmq/definitions/secrets.ts';
import { Live } from '../../src/vendors/rabbitmq/definitions/target.ts';
import { partsFor } from '../../src/vendors/rabbitmq/definitions/upload.ts';

const RUNS = { seed: 6, numRuns: 100 };
const FORCED = { force: true, idle: new Set(), needed: new Set() };
const BASE = {
  rabbit_version: '4.2.5',
  vhosts: [{ name: '/' }],
  users: [{ name: 'us', password_hash: '', tags: ['administrator'] }],
};

function plan(file, live = BASE, { pruning = null, plugins = null } = {}) {
  const account = { username: 'us', password: 'ours' };
  const target = {
    live: new Live(readDocument(live, null)),
    account,
    exchangeTypes: null,
    plugins,
    unlisted: new Set(),
    isNewVhost: false,
  };
  const document = readDocument(file, null);
  return { document, ...planRestore(document, target, new Map(), pruning) };
}

const codesOf = (...args) => plan(...args).hazards.map(({ severity, code }) => `${severity} ${code}`);
const visible = ({ steps, hazards }) => [
  steps.map(({ entry, action, detail }) => [entry.section, entry.label, action, detail]),
  hazards,
];

const name = fc.constantFrom('a', 'b', 'c","', 'us', 'tapline.x', 'amq.gen-1');
const vhost = fc.constantFrom('/', 'v');
const secret = fc.constantFrom('SECRET1', 'SECRET2');
const listOf = (fields, ...identity) =>
  fc.uniqueArray(fc.record(fields), {
    maxLength: 5,
    selector: (item) => JSON.stringify(identity.map((key) => item[key])),
  });
const definitions = fc.record({
  vhosts: fc.constant([{ name: '/' }, { name: 'v' }]),
  users: listOf({ name, password: secret, tags: fc.constantFrom('', 'administrator') }, 'name'),
  permissions: listOf({ user: name, vhost, configure: fc.constant(''), write: name, read: name }, 'user', 'vhost'),
  parameters: listOf(
    { name, vhost, component: fc.constant('shovel'), value: fc.record({ 'src-uri': secret }) },
    'name',
    'vhost',
  ),
  queues: listOf(
    { name, vhost, arguments: fc.record({ 'x-message-ttl': fc.nat(2) }, { requiredKeys: [] }) },
    'name',
    'vhost',
  ),
  exchanges: listOf({ name, vhost, type: fc.constantFrom('topic', 'fanout') }, 'name', 'vhost'),
  bindings: listOf(
    { source: name, destination: name, vhost, destination_type: fc.constant('queue') },
    'source',
    'destination',
    'vhost',
  ),
});

describe('the plan of a RabbitMQ restore', () => {
  it('writes nothing when the broker is as the file says', () => {
    fc.assert(
      fc.property(definitions, (file) => {
        const { steps } = plan(file, file, { pruning: FORCED });
        expect(steps.filter(({ action }) => action !== 'UNCHANGED' && action !== 'SKIP')).toEqual([]);
      }),
      RUNS,
    );
  });

  it("does not depend on an export's order, and shows no secret", () => {
    const reversed = (file) =>
      Object.fromEntries(Object.entries(file).map(([list, items]) => [list, items.toReversed()]));
    fc.assert(
      fc.property(definitions, definitions, (file, live) => {
        const shown = visible(plan(file, live, { pruning: FORCED }));
        expect(visible(plan(reversed(file), reversed(live), { pruning: FORCED }))).toEqual(shown);
        expect(JSON.stringify(shown)).not.toContain('SECRET');
      }),
      RUNS,
    );
  });

  it('deletes only when pruning, and never touches a tap, a built-in or our account', () => {
    fc.assert(
      fc.property(definitions, definitions, (file, live) => {
        expect(plan(file, live).steps.map(({ action }) => action)).not.toContain('DELETE');
        for (const { entry, action } of plan(file, live, { pruning: FORCED }).steps) {
          if (!['CREATE', 'OVERWRITE', 'DELETE'].includes(action)) continue;
          if (['queues', 'exchanges', 'bindings'].includes(entry.list)) {
            expect(entry.name || entry.fields.destination).not.toMatch(/^(tapline|amq)\./);
          }
          if (entry.list === 'users') expect(entry.name).not.toBe('us');
          if (entry.fields.user === 'us') expect(action).toBe('CREATE');
        }
      }),
      RUNS,
    );
  });

  it('prunes no section that the file lacks', () => {
    const live = { ...BASE, users: [{ name: 'app', tags: [] }], queues: [{ name: 'q', vhost: '/' }] };
    const { steps } = plan({ vhosts: [{ name: '/' }], queues: [] }, live, { pruning: FORCED });
    expect(steps.map(({ action }) => action)).toEqual(['UNCHANGED', 'EXTRA', 'DELETE']);
  });

  it('sends the original bytes unless something must be left out', () => {
    const bodyFor = (...names) => {
      const text = JSON.stringify(
        { queues: names.map((name) => ({ name, vhost: '/', durable: true, auto_delete: false, arguments: {} })) },
        null,
        2,
      );
      const { document, steps } = plan(JSON.parse(text));
      return [partsFor(document, steps, { text, bytes: Buffer.from(text) })[0].body.toString(), text];
    };
    expect(new Set(bodyFor('q')).size).toBe(1);
    expect(JSON.parse(bodyFor('q', 'tapline.t')[0]).queues).toMatchObject([{ name: 'q' }]);
  });

  const user = (fields) => ({ users: [{ name: 'app', tags: '', ...fields }] });
  const policy = (definition, more = {}) => ({
    policies: [{ name: 'p', vhost: '/', pattern: '', definition, ...more }],
  });
  const OLD = { ...BASE, rabbit_version: '3.10.8' };
  const QUORUM = { ...BASE, vhosts: [{ name: '/', metadata: { default_queue_type: 'quorum' } }] };
  const FULL = {
    ...BASE,
    parameters: [{ component: 'vhost-limits', name: 'limits', vhost: '/', value: { 'max-queues': 0 } }],
  };
  const oneQueue = { queues: [{ name: 'q', vhost: '/' }] };

  it.each([
    ['no hash', user({}), BASE, 'BLOCKING PASSWORD_UNUSABLE'],
    ['a starred hash', user({ password_hash: '***' }), BASE, 'BLOCKING PASSWORD_UNUSABLE'],
    ['a word for a hash', user({ password_hash: 'REDACTED' }), BASE, 'BLOCKING PASSWORD_UNUSABLE'],
    ['a variable for a password', user({ password: '$APP_PASSWORD' }), BASE, 'HARMFUL PASSWORD_UNUSABLE'],
    ['mirroring on 4', policy({ 'ha-mode': 'all' }), BASE, 'HARMFUL MIRRORING_DROPPED'],
    ['a newer key on 3.10', policy({ 'consumer-timeout': 1 }), OLD, 'BLOCKING IMPORT_WOULD_FAIL'],
    ['a newer target on 3.10', policy({ expires: 1 }, { 'apply-to': 'streams' }), OLD, 'BLOCKING IMPORT_WOULD_FAIL'],
    ['a misspelt key', policy({ 'mesage-ttl': 1 }), BASE, 'HARMFUL UNKNOWN_POLICY_KEY'],
    ['a missing vhost', { queues: [{ name: 'q', vhost: 'gone' }] }, BASE, 'BLOCKING IMPORT_WOULD_FAIL'],
    ['an untyped queue where quorum is the default', oneQueue, QUORUM, 'HARMFUL QUEUE_TYPE_CHANGES'],
    ['a queue past the limit', oneQueue, FULL, 'BLOCKING IMPORT_WOULD_FAIL'],
    ['no objects', { users: [] }, BASE, 'BLOCKING NOTHING_TO_RESTORE'],
  ])('catches %s', (_what, file, live, code) => expect(codesOf(file, live)).toEqual([code]));

  it('catches a missing plugin, and the wrong scope', () => {
    const file = { parameters: [{ component: 'shovel', name: 's', vhost: '/', value: {} }] };
    expect(codesOf(file, BASE, { plugins: ['rabbitmq_management'] })).toContain('BLOCKING PLUGIN_MISSING');
    expect(scopeHazard(readDocument(BASE, 'v'), 'v').code).toBe('WRONG_SCOPE');
    expect(scopeHazard(readDocument({ queues: [{ name: 'q' }] }, null), null).code).toBe('WRONG_SCOPE');
  });
});

describe('a RabbitMQ definitions file', () => {
  it.each(['{}', '[]', '{"queus":[]}', '{"addresses":[],"queues":[]}'])('is not %s', (text) => {
    expect(rabbitFormat.describe(text)).toBeNull();
  });

  it.each([
    ['{"queues":{}}', '"queues" must be a list'],
    ['{"queues":[{}]}', 'queues[0] needs "name"'],
    ['{"users":[],"queues":[{"name":"q"}]}', 'queues[0] needs "vhost"'],
    ['{"users":[\n{"password":SECRET}]}', /^The file is not valid JSON at line 2\.$/],
  ])('cannot be %s', (text, message) => expect(() => rabbitFormat.describe(text)).toThrow(message));

  it("is a vhost's when 3.10 names the vhost in its policies only", () => {
    const text = JSON.stringify({ rabbit_version: '3.10.8', policies: [{ name: 'p', vhost: 'v' }], queues: [] });
    expect(rabbitFormat.describe(text).isVhost).toBe(true);
  });

  it('may not repeat a key', () => {
    expect(() => parseStrictly('{"queues":[],\n"queues":[1]}')).toThrow('repeats a key at line 2');
  });

  it('keeps the spelling of every number, and compares by value and kind', () => {
    const digits = fc.oneof(
      fc.bigInt().map(String),
      fc.integer().map((whole) => `${whole}.0`),
      fc.constantFrom('-0', '1e3'),
    );
    fc.assert(
      fc.property(fc.array(digits), fc.string({ unit: 'binary' }), (numbers, key) => {
        const text = `{${JSON.stringify(key)}:[${numbers}]}`;
        expect([exactJson(parseQuickly(text)), exactJson(parseStrictly(text))]).toEqual([text, text]);
      }),
      RUNS,
    );
    expect(canonicalJson(parseQuickly('[1.0e3,1000.00,1000]'))).toBe('[1000.0,1000.0,1000]');
  });

  it("has its secrets hidden in the broker's words, even cut short or as bytes", () => {
    const value = { uri: 'amqp://app:Sw0rd%21fish@host' };
    const { entries } = readDocument({ parameters: [{ component: 'shovel', name: 's', value }] }, 'v');
    expect(hideSecrets('bad "Sw0rd!fish" <<83,119,48>> near Sw0r', entries)).toBe('bad "***!***" <<***>> near ***');
  });
});
