import fc from 'fast-check';
import { printSchema, printType, validateSchema } from 'graphql';
import { describe, expect, test } from 'vitest';
import { Decoded } from '../../src/message/decode/decoded.ts';
import { Cursors } from '../../src/views/cursors.ts';
import { whereTest } from '../../src/views/payload/where.ts';
import { AVRO, AVSC, BYTES, bytesMessage, decoded, PROTO, PROTOBUF } from '../decode/support.ts';
import { compiled, fileWith, ORDER_SDL, order } from './support.ts';

const SEEDED = { seed: 17, numRuns: 300 };
const viewOf = async (text, name?, more = {}) => {
  const { views, schema } = compiled({ schema: await fileWith(text, name), ...more });
  expect(validateSchema(schema)).toEqual([]);
  const fields = (type) => printType(schema.getType(type)).replace(/\s+/g, ' ');
  return { view: views[0], fields, schema };
};
const json = (value) => decoded(typeof value === 'string' ? value : JSON.stringify(value));

describe('a type', () => {
  test('from a .proto takes the bytes of a real encoder, and its JSON form', async () => {
    const { view, fields } = await viewOf(PROTO, 'order.proto', { type: 'shop.Order' });
    expect(fields('Order')).toBe(
      'type Order { order_id: String! city: String! total: Float! serial: BigInt! card: Card items: [OrderItem!]! state: OrderState! placed_at: DateTime points: BigInt notes: [OrderNotesEntry!]! extra: JSON labels: JSON weight: Float! seal: String! coupon: String express: Boolean! }',
    );
    expect(view.payloadOf(decoded(BYTES.protobuf, {}, PROTOBUF))).toMatchObject({
      order_id: 'A-1',
      serial: '9007199254740993',
      items: [{ sku: 'MUG', quantity: 2 }, { quantity: 0 }],
    });
    expect(view.payloadOf(json({ orderId: 'B', notes: { 7: 'x' } }))).toMatchObject({
      order_id: 'B',
      serial: '0',
      state: 'NEW',
      card: null,
      notes: [{ key: '7', value: 'x' }],
    });
  });

  test('from Avro has its decimals, unions, maps and times', async () => {
    const { view, fields } = await viewOf(AVSC, 'order.avsc');
    expect(fields('Order')).toBe(
      'type Order { order_id: String! city: String total: Decimal! serial: BigInt! card: Card! items: [Item!]! notes: [OrderNotesEntry!]! previous: Order }',
    );
    expect(view.payloadOf(decoded(BYTES.avro, {}, AVRO))).toMatchObject({
      total: '1234567890.123456789012',
      serial: '9007199254740993',
    });
    const at = { name: 'at', type: { type: 'long', logicalType: 'timestamp-micros' } };
    const state = { name: 'state', type: { type: 'enum', name: 'State', symbols: ['A'] } };
    const timed = await viewOf(
      JSON.stringify({ type: 'record', name: 'a.T', fields: [at, state, { name: 'again', type: 'State' }] }),
      't.avsc',
    );
    expect(timed.view.payloadOf(json({ at: 1e15, state: 'A', again: 'A' }))).toEqual({
      at: '2001-09-09T01:46:40.000Z',
      state: 'A',
      again: 'A',
    });
  });

  test("from SDL keeps digits, and shows nothing but the type's fields", async () => {
    const { view } = await viewOf(ORDER_SDL, undefined, { type: 'Order' });
    const body =
      '{"orderId":7,"total":1,"customer":{"id":"a","secret":1},"serial":9007199254740993,"exact":1234567890.123456789012,"more":1}';
    expect(view.payloadOf(json(body))).toEqual({
      ...{ orderId: '7', total: 1, status: null, customer: { id: 'a' }, shipTo: null, items: null },
      ...{ serial: '9007199254740993', exact: '1234567890.123456789012' },
    });
  });

  test('reads XML, whose values are text and whose lists may have one item or none', async () => {
    const { view } = await viewOf(
      'type Doc { o: O! } type O { id: Int! @from(name: "order-id") paid: Boolean a: [Int!]! b: [Int!]! }',
      undefined,
      { type: 'Doc' },
    );
    const xml = decoded('<o order-id="7"><paid>true</paid><a>1</a></o>', { contentType: 'text/xml' });
    expect(view.payloadOf(xml)).toEqual({ o: { id: 7, paid: true, a: [1], b: [] } });
  });

  test.each([
    [order('a', 'c', { total: 'secret' }), 'payload.total is not of the type Float'],
    [order('a', 'c', { items: [{ sku: 'a' }, {}] }), 'payload.items.1.sku is missing'],
    [order('a', 'c', { status: 'SECRET' }), 'payload.status is not of the type Status'],
    [order('a', 'c', { serial: 1.5 }), 'payload.serial is not of the type BigInt'],
    [order('a', 'c', { total: '***' }), 'payload.total is masked'],
    [order({ secret: 1 }, 'c'), 'payload.orderId is not of the type ID'],
    ['secret', 'payload cannot be decoded'],
  ])('names the place where %j does not fit, and no value', async (body, problem) => {
    const { view } = await viewOf(ORDER_SDL, undefined, { type: 'Order' });
    expect(String(view.payloadOf(json(body)))).toBe(problem);
  });

  test('takes any body without throwing', async () => {
    const { view } = await viewOf(ORDER_SDL, undefined, { type: 'Order' });
    const keys = fc.constantFrom('total', 'status', 'customer', 'shipTo', 'items', 'serial', 'exact', '__proto__');
    fc.assert(
      fc.property(keys, fc.jsonValue(), (key, value) => {
        const payload = view.payloadOf(json({ ...order('a', 'c'), [key]: value }));
        expect(payload.path?.[0] ?? key).toBe(key);
      }),
      SEEDED,
    );
  });

  test.each([
    ['type A {\n a: Int\n b Int }', 'a.graphql', {}, /views\[0\].schema: .*a.graphql:3: Syntax Error/],
    ['type A {\r\n b: B }', 'a.graphql', {}, /a.graphql:2: the type B is not defined/],
    ['type A {\n\n b: U } union U = A', 'a.graphql', {}, /:3: U is an interface, a union/],
    ['type A { a: Int } type B { a: Int }', 'a.graphql', {}, /`type` must name one of its types. It has A, B/],
    ['\ntype A @key(fields: "b") { a: Int }', 'a.graphql', {}, /:2: the key "b" must list fields of A/],
    [
      'syntax = "proto3"; message O { ID a = 1; }\nmessage ID { string b = 1; }',
      'a.proto',
      { type: 'O' },
      /ID is reserved/,
    ],
    ['type Subscription @key(fields: "a") { a: Int }', 'a.graphql', { typePrefix: 'My' }, /reserved. Rename it/],
    ['type Node { a: Int }', 'a.graphql', {}, /Node is reserved. Give the view a typePrefix/],
    ['syntax = "proto3";\nmessage A {\n Nope a = 1; }', 'a.proto', {}, /a.proto:3: .*Nope/],
    ['{"type": "record",\n "name": "A", "fields": [}', 'a.avsc', {}, /a.avsc:2: /],
    ['type A { a: Int }', 'a.txt', {}, /must end in one of/],
    [
      'type A { a: Int }',
      'a.graphql',
      { where: 'body.a == claim.a' },
      /views\[0\].where: .*character 11: .*Did you mean claims/,
    ],
  ])('%j in %s is refused with its line', async (text, name, more, message) => {
    await expect(viewOf(text, name, more)).rejects.toThrow(message);
  });

  test('is shared by views that agree on it, and needs a prefix otherwise', async () => {
    const [a, b] = await Promise.all([fileWith('type A { a: Int }'), fileWith('type A { b: Int }')]);
    expect(printSchema(compiled({ schema: a }, { name: 'again', schema: a }).schema).match(/type A /g)).toHaveLength(1);
    expect(() => compiled({ schema: a }, { name: 'other', schema: b })).toThrow('Give one of them a typePrefix');
    expect(printSchema(compiled({ schema: a }, { name: 'other', schema: b, typePrefix: 'Old' }).schema)).toContain(
      'payload: OldA',
    );
  });
});

describe('a typed where', () => {
  test('has one input for a list of a type, and another for a type that is named as that list', async () => {
    const { fields } = await viewOf(
      'type O { items: [Item!]! wish: ItemList } type Item { a: Int } type ItemList { b: Int }',
      undefined,
      { type: 'O' },
    );
    expect(fields('TaplineOWhere')).toMatch(/items: TaplineItemWhereList .* wish: TaplineItemListWhere /);
  });

  test('gives what JavaScript does', async () => {
    const { view } = await viewOf('type A { n: Int! d: Decimal inner: A list: [Int!] }');
    const small = fc.integer({ min: -2, max: 2 });
    const OPERATORS = { eq: '===', gt: '>', gte: '>=', lt: '<', lte: '<=' };
    const { where } = fc.letrec((tie) => ({
      leaf: fc.oneof(
        fc
          .tuple(fc.constantFrom(...Object.keys(OPERATORS)), small)
          .map(([op, n]) => [{ [op]: n }, (v) => `(${v} != null && ${v} ${OPERATORS[op]} ${n})`]),
        fc.array(small, { maxLength: 2 }).map((all) => [{ in: all }, (v) => `[${all}].includes(${v})`]),
      ),
      where: fc.oneof(
        { maxDepth: 3 },
        tie('leaf').map(([leaf, js]) => [{ n: leaf }, js('a.n')]),
        tie('leaf').map(([leaf, js]) => [{ inner: { n: leaf } }, js('a.inner?.n')]),
        tie('leaf').map(([leaf, js]) => [{ list: { some: leaf } }, `(a.list ?? []).some((x) => ${js('x')})`]),
        tie('where').map(([inner, js]) => [{ not: inner }, `!(${js})`]),
        fc
          .tuple(fc.constantFrom('and', 'or'), tie('where'), tie('where'))
          .map(([op, a, b]) => [{ [op]: [a[0], b[0]] }, `(${a[1]} ${op === 'or' ? '||' : '&&'} ${b[1]})`]),
      ),
    }));
    const body = fc.record(
      { n: small, inner: fc.record({ n: small }), list: fc.array(small, { maxLength: 2 }) },
      { requiredKeys: ['n'] },
    );
    fc.assert(
      fc.property(where, body, ([given, js], a) => {
        expect(whereTest(view.type, given)(a, false)).toBe(new Function('a', `return ${js}`)(a));
      }),
      SEEDED,
    );
  });

  test('compares long numbers exactly, and is undecided on a value that does not fit', async () => {
    const { view } = await viewOf('type A { n: BigInt d: Decimal t: DateTime }');
    const body = json(
      '{"n":9007199254740993,"d":0.10000000000000000001,"t":"2030-01-01T01:00:00.000000002+01:00"}',
    ).json;
    const holds = (where, given = body) => whereTest(view.type, where)(given, false);
    expect(
      holds({ n: { gt: '9007199254740992' }, d: { gt: '0.1' }, t: { gt: '2030-01-01T00:00:00.000000001Z' } }),
    ).toBe(true);
    expect([holds({ n: { eq: null } }, {}), holds({ not: { n: { eq: '1' } } }, { n: 'x' })]).toEqual([true, undefined]);
    expect(() => holds({ n: { gt: null } })).toThrow('`where.n.gt` must not be null');
    expect(() => holds({ n: { in: Array(1001).fill('1') } })).toThrow('1000 conditions');
  });
});

describe("a view's where", () => {
  const shows = (view, claims, body) => view.matcherFor(claims)(bytesMessage(JSON.stringify(body)), {}) === 'MATCH';

  test.each(['body.a == claims.a', 'body.a != claims.a', '!(body.b == claims.a)', 'body.a in claims.all'])(
    '%s matches nothing for a claim that is missing, null or empty',
    async (where) => {
      const { view } = await viewOf('type A { a: ID }', undefined, { where });
      for (const claims of [{}, { a: null, all: [null] }, { a: '', all: [''] }])
        for (const a of [null, '', 'x']) expect(shows(view, claims, { a, b: 1 })).toBe(false);
    },
  );

  test('never matches unless the caller and the message have a key in common', async () => {
    const schema = await fileWith('type A { a: ID }');
    const { where } = fc.letrec((tie) => ({
      where: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(
          ...[
            'body.a == claims.a',
            'claims.b == body.b',
            'body.a in claims.list',
            'claims.a in body.list',
            'string(body.a) == claims.b',
          ],
          ...[
            'body.a == 1',
            '"x" in claims.list',
            'has(claims.a)',
            'body.a != claims.a',
            'body.list.exists(x, x == claims.b)',
            'body.list == claims.list',
          ],
        ),
        tie('where').map((inner) => `!(${inner})`),
        fc.tuple(tie('where'), fc.constantFrom('&&', '||'), tie('where')).map((parts) => `(${parts.join(' ')})`),
      ),
    }));
    const value = fc.constantFrom(1, 2, '1', 'x', true, null, { constructor: 1 });
    const side = fc.record(
      { a: value, b: value, list: fc.oneof(fc.array(value, { maxLength: 2 }), value) },
      { requiredKeys: [] },
    );
    let matches = 0;
    fc.assert(
      fc.property(where, fc.array(fc.tuple(side, side), { minLength: 20, maxLength: 20 }), (text, pairs) => {
        const [view] = compiled({ schema, where: text }).views;
        for (const [claims, body] of pairs.filter((pair) => shows(view, ...pair))) {
          const message = bytesMessage(JSON.stringify(body));
          const [wanted, has] = [
            view.keysOfCaller(claims),
            view.keysOfMessage(message, {}, () => new Decoded(message)),
          ];
          expect(wanted === null || has.some((key) => wanted.includes(key))).toBe(true);
          matches++;
        }
      }),
      { ...SEEDED, numRuns: 100 },
    );
    expect(matches).toBeGreaterThan(200);
  });

  test("gives no key of a customer to another's message, beside other conditions", async () => {
    const where =
      'body.kind == "order" && (body.tenant == claims.tenant && body.a == claims.a || "staff" in claims.groups)';
    const { view } = await viewOf('type A { a: ID }', undefined, { where });
    const message = bytesMessage(JSON.stringify({ kind: 'order', tenant: 't', a: 'one' }));
    const has = view.keysOfMessage(message, {}, () => new Decoded(message));
    const callers = [{ tenant: 't', a: 'one' }, { tenant: 't', a: 'two' }, { groups: ['staff'] }, {}];
    expect(callers.map((claims) => view.keysOfCaller(claims).some((key) => has.includes(key)))).toEqual([
      true,
      false,
      true,
      false,
    ]);
  });
});

describe('a cursor', () => {
  const KEY = Buffer.alloc(16, 1);
  const cursors = new Cursors(KEY, 'orders', { id: 'tap' });

  test('reads back, has one length, and is refused when changed or foreign', () => {
    fc.assert(
      fc.property(fc.nat(2 ** 31), fc.nat(53), (sequence, at) => {
        const position = { sequence: sequence * 1000, messages: sequence };
        const [cursor, salted] = [cursors.ofMessage(position), cursors.salted(position)];
        expect([cursors.read(cursor), cursors.read(salted), cursor.length]).toEqual([position, position, 54]);
        expect(salted).not.toBe(cursors.salted(position));
        expect(cursors.read(cursor.slice(0, at) + (cursor[at] === 'A' ? 'g' : 'A') + cursor.slice(at + 1))).toBeNull();
        for (const other of [new Cursors(KEY, 'other', { id: 'tap' }), new Cursors(KEY, 'orders', { id: 'new' })])
          expect(other.read(cursor)).toBeNull();
      }),
      SEEDED,
    );
  });

  test('is pinned, since clients keep it', () => {
    expect(cursors.ofMessage({ sequence: 7, messages: 5 })).toMatchInlineSnapshot(
      `"VhkTL7vRwNfWnVIrrw6M3GLc5UwgRxD36gCBLvrmDvTT0tgK3Vag5g"`,
    );
  });
});
