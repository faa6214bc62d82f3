import fc from 'fast-check';
import { expect, it } from 'vitest';
import { inputOf, Mistake, merged, rowsOf } from '../../dashboard/src/resources/draft.ts';

const SEED = { seed: 1, numRuns: 200 };
const scalar = (name) => ({ kind: 'scalar', name }) as const;
const leaf = fc.oneof(
  fc.string(),
  fc.constantFrom('5', 'true', ''),
  fc.boolean(),
  fc.maxSafeInteger(),
  fc.double({ min: 1e-9, max: 1e9, noNaN: true }),
);
const table = fc.dictionary(fc.string(), fc.oneof(leaf, fc.array(leaf)), { noNullPrototype: true });

it('gives back any table of arguments with its types', () => {
  fc.assert(
    fc.property(table, (given) => void expect(inputOf(scalar('JSON'), rowsOf(given))).toEqual(given)),
    SEED,
  );
});

it('reads typed text exactly, or says that it is a mistake', () => {
  const typed = fc.oneof(
    fc.string(),
    fc.bigInt().map(String),
    fc.integer().map(String),
    fc.constantFrom('1,000', '10M', '1.5', ''),
  );
  fc.assert(
    fc.property(fc.constantFrom('Int', 'BigInt'), typed, (name, text) => {
      const fits =
        /^-?\d+$/.test(text.trim()) && (name === 'BigInt' || BigInt.asIntN(32, BigInt(text)) === BigInt(text));
      if (fits) expect(BigInt(inputOf(scalar(name), text))).toBe(BigInt(text));
      else expect(() => inputOf(scalar(name), text)).toThrow(Mistake);
    }),
    SEED,
  );
});

it.each([
  [
    'a key twice',
    [
      { key: 'a', text: '1' },
      { key: 'a', text: '2' },
    ],
  ],
  ['a number that a double would change', [{ key: 'a', text: '9007199254740993' }]],
  ['a list that is none', [{ key: 'a', text: 'a, b', type: 'list' }]],
])('refuses %s', (_what, rows) => {
  expect(() => inputOf(scalar('JSON'), rows)).toThrow(Mistake);
});

it("lays my changes over somebody else's, removals included", () => {
  const base = { reason: 'a', filter: 'f', values: { x: 1, y: 1, z: 1 } };
  const mine = { reason: 'a', values: { x: 2, y: 1, z: 1 } };
  const theirs = { reason: 'b', filter: 'f', values: { x: 3, y: 1, w: 1 } };
  expect(merged(base, mine, theirs)).toEqual({
    input: { reason: 'b', values: { x: 2, y: 1, w: 1 } },
    clashes: ['values.x'],
  });
});

const grants = (roles) => Object.entries(roles).map(([role, permissions]) => ({ role, permissions }));
const properties = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));

it.each([
  [
    'grants by role',
    [
      { a: ['SEND'], fired: ['SEND'] },
      { a: ['SEND', 'BROWSE'], fired: ['SEND'] },
      { a: ['CONSUME'], new: ['SEND'] },
    ].map(grants),
    grants({ a: ['BROWSE', 'CONSUME'], new: ['SEND'] }),
    [],
  ],
  [
    'a role that they removed and I changed',
    [{ a: ['SEND'] }, { a: ['BROWSE'] }, {}].map(grants),
    grants({ a: ['BROWSE'] }),
    ['list.a'],
  ],
  [
    'properties by name',
    [
      { a: '1', b: '1', c: '1' },
      { a: '2', b: '2', c: '1' },
      { a: '1', b: '3' },
    ].map(properties),
    properties({ a: '2', b: '2' }),
    ['list.b.value'],
  ],
  ['connectors in my order', ['abc', 'bac', 'abd'].map((each) => [...each]), [...'bad'], []],
  ['connectors in their order', ['ab', 'abc', 'ba'].map((each) => [...each]), [...'bac'], []],
  ['any other list as one value', [[1, 1], [1, 2], [1]], [1, 2], ['list']],
])('merges %s', (_what, versions, list, clashes) => {
  expect(merged(...versions.map((each) => ({ list: each })))).toEqual({ input: { list }, clashes });
});
