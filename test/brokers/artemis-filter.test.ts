import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { checkFilter, MAX_FILTER_LENGTH } from '../../src/vendors/artemis/filter/filter.ts';
import { MAX_FILTER_NESTING } from '../../src/vendors/artemis/filter/grammar.ts';
import { sendAmqp } from '../support/clients/amqp.ts';
import { createAnycastQueue, jolokia } from '../support/clients/management.ts';
import { ARTEMIS_VERSIONS, sharedArtemis, uniqueName } from '../support/servers.ts';

const ACCEPTED = [
  "region = 'EU'",
  "region <> 'it''s -- not /* a */ comment)'",
  `"order-type" = 'new' or "a""b)" is not null`,
  'flag',
  'NOT flag AND NOT (n = 1)',
  'n = 0x1F OR n = 017 OR n = 5L OR n = 0 OR n > 5. OR n > .5e-3 OR n < 09E2',
  'n = -9223372036854775808 OR n = 0x7fffffffffffffff',
  'n * 2 + 1 >= 10 / 0 - -n % 0',
  'n NOT BETWEEN 1 AND 2 AND n BETWEEN -1 AND +9',
  "region NOT IN ('EU', 'US') OR (region) IN ('')",
  "region LIKE '%E_%' AND region NOT LIKE 'a!%!%%z' ESCAPE '!'",
  "region + '-1' = 'EU-1'",
  "AMQPriority > 3 AND AMQDurable = 'DURABLE'",
  `${'('.repeat(MAX_FILTER_NESTING)}flag${')'.repeat(MAX_FILTER_NESTING)}`,
  `n > ${'1+('.repeat(MAX_FILTER_NESTING - 1)}1${')'.repeat(MAX_FILTER_NESTING - 1)}`,
  `${'n=1 OR '.repeat(MAX_FILTER_LENGTH / 8)}flag`,
];

const pick = (...choices) => fc.constantFrom(...choices);
const series = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? pick([part]) : part))).map((lists) => lists.flat());

const name = pick('n', 'region', 'flag', '$none', '"order-type"', '"a"")"', 'AMQPriority');
const text = pick("'EU'", "''", "'a''b'", "')'", "'--'", "'/*'", "'E%'", "'%!%_'", "'[\\é😀'", "'!'", "'%'", "'\n'");
const number = pick('0', '1', '2L', '017', '0x1f', '1.', '.5', '2e0', '08.5', '9223372036854775807');
const { condition } = fc.letrec((tie) => ({
  amount: fc.oneof(
    { maxDepth: 2 },
    series(fc.oneof(name, number)),
    series(tie('amount'), pick('+', '-', '*', '/', '%'), tie('amount')),
    series(pick('-', '+'), '(', tie('amount'), ')'),
  ),
  condition: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      series(fc.oneof(name, pick('TRUE', 'false'))),
      series(name, pick('=', '<>'), text),
      series(tie('amount'), pick('=', '<>', '<', '<=', '>', '>='), tie('amount')),
      series(name, 'is', pick([], ['NOT']), 'NULL'),
      series(name, pick([], ['not']), 'LIKE', text, fc.oneof(pick([]), series('ESCAPE', text))),
      series(name, pick([], ['NOT']), 'IN', '(', text, ',', text, ')'),
      series(tie('amount'), pick([], ['NOT']), 'Between', tie('amount'), 'AND', tie('amount')),
    ),
    series(tie('condition'), pick('AND', 'or'), tie('condition')),
    series(pick([], ['NOT']), '(', tie('condition'), ')'),
  ),
}));
const stray = fc.oneof(name, text, number, pick('', ...`( ) ' " -- /* */ - + = < NOT OR NULL TRUE IS . L`.split(' ')));
const gap = pick(' ', ' ', ' ', ' ', '', '\r\n', '\t\f', '/**/', "/* ') OR ( **/", " -- ') \n");

/** Filters by the grammar, some with a token or two replaced, spelled with every kind of blank and comment. */
const filters = fc
  .tuple(condition, fc.array(fc.tuple(fc.nat(), stray), { maxLength: 2 }), fc.array(gap, { minLength: 1 }))
  .map(([tokens, edits, gaps]) => {
    const edited = [...tokens];
    for (const [at, token] of edits) edited[at % edited.length] = token;
    return edited.map((token, at) => gaps[at % gaps.length] + token).join('');
  });

describe('checkFilter', () => {
  it.each(ACCEPTED.map((filter) => [filter.slice(0, 70), filter]))('passes %s unchanged', (_, filter) => {
    expect(checkFilter(filter)).toEqual({ filter });
  });

  it.each([
    ['\uFEFF a = 1 \r\n', 'a = 1'],
    ['a = 1 -- ) OR (TRUE\r\nAND b -- last\n', 'a = 1 AND b'],
    ['a/* ) */=/***/1', 'a = 1'],
    ['a = 1 -/**/- 2', 'a = 1 - - 2'],
  ])('strips blanks and comments from %j', (text, filter) => {
    expect(checkFilter(text)).toEqual({ filter });
  });

  it.each([
    ['a = 1) OR (TRUE', /^At character 6: this \) closes nothing/],
    ['(a = 1', /^At character 7: expected an operator or \), but found the end/],
    ["a = 1 AND\r\n  '😀' = 'x", /^At line 2, character 9: this string is never closed/],
    ['"a = 1', /quoted name is never closed/],
    ['a = 1 /* note', /comment is never closed/],
    ['a = 1 -- note', /two minus signs/],
    [' /* nothing */ ', /empty\. Leave it out/],
    ['a == 1', /Write =/],
    ['a != 1', /Write <>/],
    ['a && b', /Write AND/],
    ['a = ‘EU’', /straight single quotes/],
    ['größe = 1', /the character ö .* double quotes/],
    ['a = \u001b', /U\+001B/],
    ["a = '\ud800'", /surrogate/],
    ['a = 08', /found a number/],
    ['a = 0x8000000000000000', /64 bits/],
    ['a = 9223372036854775808', /64 bits/],
    ['a = NULL', /IS NULL/],
    ["a > 'x'", /> works on numbers/],
    ["a * 'x' = 1", /\* works on numbers/],
    ['a IN (1, 2)', /a = 1 OR a = 2/],
    ['a + 1', /a condition is needed/],
    ["order-type = 'new'", /"order-type"/],
    ["NOT a = 'x'", /NOT \(a = 1\)/],
    ['a NOT = 1', /LIKE, BETWEEN or IN/],
    ["hyphenated_props:a-b = 'x'", /very start .* double quotes/],
    ['convert_string_expressions:a > 1', /very start .* compare a text header with text/],
    ['no_hyphenated_props:a', /it is the default/],
    ["XPATH '/order'", /producer waits/],
    ["a OR xquery '/order'", /producer waits/],
    ["a LIKE '%x%y'", /hold up producers/],
    ["a LIKE '!!%x%y' ESCAPE '!'", /hold up producers/],
    ["a LIKE 'x' ESCAPE '!!'", /one printable ASCII character/],
  ])('refuses %j with the cause and the remedy', (text, problem) => {
    expect(checkFilter(text).problem).toMatch(problem);
  });

  it('limits length, brackets and chains of operators', () => {
    expect(checkFilter('a'.repeat(MAX_FILTER_LENGTH)).filter).toHaveLength(4096);
    expect(checkFilter('a'.repeat(MAX_FILTER_LENGTH + 1)).problem).toMatch(/at most 4096 characters/);
    for (const deep of ['('.repeat(4000), `${'NOT '.repeat(33)}a`, `a${'+a'.repeat(32)} > 1`]) {
      expect(checkFilter(deep).problem).toMatch(/more than 32 deep/);
    }
  });

  it('answers any text with a position, or with a filter that is stable and cannot leave its brackets', () => {
    fc.assert(
      fc.property(fc.oneof(filters, fc.string({ unit: 'binary' })), (text) => {
        const { filter, problem } = checkFilter(text);
        if (problem) return void expect(problem).toMatch(/^At (line \d+, )?character \d+: .+\. .+\.$/s);
        expect(checkFilter(filter)).toEqual({ filter });
        const unquoted = filter.replace(/'[^']*'|"[^"]*"/g, 'x');
        expect(unquoted).not.toMatch(/['"]|--|\/\*/);
        let brackets = unquoted.replace(/[^()]/g, '');
        while (brackets.includes('()')) brackets = brackets.replace('()', '');
        expect(brackets).toBe('');
      }),
      { seed: 1, numRuns: 3000 },
    );
  });
});

describe.each(ARTEMIS_VERSIONS)('Artemis %s', (version) => {
  let count: (filter: string) => Promise<number>;

  beforeAll(async () => {
    const broker = await sharedArtemis(version);
    const queue = uniqueName('filters');
    await createAnycastQueue(broker, queue);
    const headers = [{ region: 'EU', n: 1, flag: true }, { region: 'US', n: 15, flag: false }, { 'order-type': '' }];
    await sendAmqp(
      broker,
      queue,
      headers.map((application_properties) => ({ body: '', application_properties })),
    );
    const [mbean] = await jolokia(broker, { type: 'search', mbean: `org.apache.activemq.artemis:queue="${queue}",*` });
    const operation = 'countMessages(java.lang.String)';
    count = (filter) => jolokia(broker, { type: 'exec', mbean, operation, arguments: [filter] });
  });

  it('accepts what checkFilter accepts, and selects the same messages with it in brackets', async () => {
    const sample = fc.sample(filters, { seed: 2, numRuns: 400 });
    const texts = [...ACCEPTED, ...sample].filter((text) => checkFilter(text).filter);
    const counts = new Set();
    for (const text of texts) {
      const { filter } = checkFilter(text);
      // The first half would select every message if the filter could break out of it.
      const embedded = `FALSE AND (${filter}) OR TRUE AND (${filter})`;
      const [expected, actual] = await Promise.all([count(text), count(embedded)]);
      expect(actual, text).toBe(expected);
      counts.add(expected);
    }
    expect(texts.length).toBeGreaterThan(100);
    expect(counts).toEqual(new Set([0, 1, 2, 3]));
  });

  it('itself refuses a prefix inside brackets', async () => {
    expect(await count("hyphenated_props:order-type = ''")).toBe(1);
    await expect(count("TRUE AND (hyphenated_props:order-type = '')")).rejects.toThrow('AMQ229020');
  });
});
