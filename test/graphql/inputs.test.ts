import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CONTRACT } from '../support/contract.ts';
import { configFor, startTestGateway, type TestGateway } from '../support/gateway.ts';
import { request } from '../support/graphql.ts';
import { sharedArtemis } from '../support/servers.ts';
import { newQueue } from '../support/traffic.ts';

let gateway: TestGateway;
let address: string;
beforeAll(async () => {
  const broker = await sharedArtemis('2.57.0');
  gateway = await startTestGateway(await configFor(broker));
  address = await newQueue(broker);
  await gateway.installTap(address, { name: 'spelled' });
});
afterAll(async () => {
  await gateway?.removeTap('spelled');
  await gateway?.stop();
});

/** Where each scalar goes in, and comes out again. */
const PLACES = {
  BigInt: { input: (value) => `retention: { maxBytes: ${value} }`, output: (spec) => spec.retention.maxBytes },
  Duration: { input: (value) => `retention: { maxAge: ${value} }`, output: (spec) => spec.retention.maxAge },
  DateTime: { input: (value) => `removeAt: ${value}`, output: (spec) => spec.removeAt },
};

function install(scalar, spelling, variables) {
  const query = `mutation ${variables ? `($value: ${scalar})` : ''} {
    installTap(input: {
      broker: "main", name: "spelled", source: { artemis: { address: "${address}" } }, ${PLACES[scalar].input(spelling)}
    }) {
      ... on InstallTapSuccess { tap { spec { retention { maxBytes maxAge } removeAt } } }
      ... on Failure { code field }
    }
  }`;
  return request(gateway.url, query, variables);
}

const refusal = (words) => ({
  errors: expect.arrayContaining([
    expect.objectContaining({ message: expect.stringContaining(words), extensions: { code: 'INVALID_INPUT' } }),
  ]),
});

describe.each([
  ['a literal', (scalar, value) => install(scalar, JSON.stringify(value))],
  ['a variable', (scalar, value) => install(scalar, '$value', { value })],
])('as %s', (_, send) => {
  test.each([
    ['BigInt', 4096, '4096'],
    ['BigInt', 5_000_000_000, '5000000000'],
    ['BigInt', '1125899906842624', '1125899906842624'],
    ['Duration', '90s', 'PT1M30S'],
    ['Duration', '7d', 'P7D'],
    ['Duration', 'P1DT2H', 'P1DT2H'],
    ['DateTime', '2999-01-31T09:30:00Z', '2999-01-31T09:30:00.000Z'],
    ['DateTime', '2999-01-31T09:30:00.25+02:00', '2999-01-31T07:30:00.250Z'],
  ])('the %s %j comes back as %j', async (scalar, value, expected) => {
    const result = await send(scalar, value);
    expect(result).toMatchObject({ data: { installTap: { tap: {} } } });
    expect(PLACES[scalar].output(result.data.installTap.tap.spec)).toBe(expected);
  });

  test.each([
    ...[1.5, '1.5', '', '0x10', '1e3', '64MiB', true, [1], '9'.repeat(21)].map((bad) => [
      'BigInt',
      bad,
      'whole number',
    ]),
    ...[90, '90', '', '-5s', 'soon', true].map((bad) => ['Duration', bad, 'Expected a duration']),
    ['Duration', 'P1M', 'no fixed length'],
    ...['2999-01-31', '2999-01-31T09:30:00', '2999-02-30T00:00:00Z', 'tomorrow', 32_503_680_000_000].map((bad) => [
      'DateTime',
      bad,
      'time with its zone',
    ]),
  ])('the %s %j is refused with what was expected', async (scalar, value, words) => {
    expect(await send(scalar, value)).toEqual(refusal(words));
  });

  test.each([
    ['BigInt', -1, 'retention.maxBytes'],
    ['BigInt', '9223372036854775807', 'retention.maxBytes'],
    ['Duration', '500ms', 'retention.maxAge'],
    ['DateTime', '2001-01-01T00:00:00Z', 'removeAt'],
  ])('the %s %j is well formed, and out of range for %s', async (scalar, value, field) => {
    expect(await send(scalar, value)).toEqual({ data: { installTap: { code: 'INVALID_INPUT', field } } });
  });
});

test('a BigInt past 2^53 is read from a literal, and refused as a JSON number, which may have been rounded', async () => {
  expect((await install('BigInt', '9007199254740993')).data.installTap.field).toBe('retention.maxBytes');
  expect(await install('BigInt', '$value', { value: 2 ** 53 })).toEqual(refusal('as a string'));
});

describe('a @oneOf input', () => {
  const removeTap = { name: 'spelled' };
  const installTap = { broker: 'main', name: 'other', source: { artemis: { address: 'OTHER' } } };
  const literalOf = (value) => JSON.stringify(value).replace(/"(\w+)":/g, '$1:');
  const asLiteral = (change) => request(gateway.url, `{ plan(change: ${literalOf(change)}) { steps { name } } }`);
  const asVariable = (change) => request(gateway.url, CONTRACT.Plan, { change });

  test.each([{ removeTap }, { installTap }])('is taken with one field: %j', async (change) => {
    for (const send of [asLiteral, asVariable]) expect((await send(change)).data.plan.steps).toHaveLength(10);
  });

  test.each([
    ['no field', {}, 'ChangeInput'],
    ['two fields', { installTap, removeTap }, 'ChangeInput'],
    ['a second field that is null', { installTap: null, removeTap }, 'ChangeInput'],
    ['one field that is null', { removeTap: null }, 'removeTap'],
    ['no field, inside another', { installTap: { ...installTap, source: {} } }, 'TapSourceInput'],
  ])('is refused with %s', async (_, change, words) => {
    for (const send of [asLiteral, asVariable]) expect(await send(change)).toEqual(refusal(words));
  });

  test('is refused when its one field is a variable that was left out', async () => {
    const query = 'query ($input: RemoveTapInput) { plan(change: { removeTap: $input }) { __typename } }';
    expect(await request(gateway.url, query)).toEqual({ data: { plan: null }, ...refusal('invalid value') });
  });
});
