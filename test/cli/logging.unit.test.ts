import { DrizzleQueryError } from 'drizzle-orm';
import { expect, it } from 'vitest';
import { createLogger } from '../../src/cli/logging.ts';

function logged(fields) {
  const lines = [];
  createLogger('info', { write: (line) => lines.push(line) })
    .child({ tap: 'orders' })
    .error(fields, 'it failed');
  return lines.join('');
}

const refused = Object.assign(new Error('duplicate key value violates unique constraint "taps_name"'), {
  code: '23505',
  detail: 'Key (name)=(hunter2) already exists.',
  parameters: ['hunter2'],
});
const failedQuery = new DrizzleQueryError('insert into taps values ($1)', ['x\n    at hunter2'], refused);

it('writes one line of JSON with the query, the cause and the frames', () => {
  const line = logged({ err: failedQuery });
  expect(line.split('\n')).toHaveLength(2);
  expect(JSON.parse(line)).toMatchObject({
    level: 'error',
    msg: 'it failed',
    tap: 'orders',
    err: {
      message: 'Failed query: insert into taps values ($1)',
      stack: expect.stringContaining('logging.unit.test.ts'),
      cause: { code: '23505', message: refused.message },
    },
  });
});

const circular = new Error('token=hunter2');
circular.cause = circular;

it.each([
  ["a failed query's parameters", { err: failedQuery }],
  ['the same, quoted by another error', { err: new Error(`Cannot save: ${failedQuery.message}`) }],
  ['the same, among several', { err: new AggregateError([failedQuery]) }],
  [
    'a value that PostgreSQL quotes',
    { err: Object.assign(new Error('invalid input syntax for type uuid: "hunter2"'), { code: '22P02' }) },
  ],
  ["a URL's password", { err: new Error('cannot reach postgres://me:p@hunter2@db/x') }],
  ["a URL's query", { err: new Error('cannot reach https://db/x?key=hunter2') }],
  ['an Authorization header', { err: 'refused Bearer hunter2' }],
  ['a password in JSON', { err: new Error('bad options {"password":"a hunter2"}') }],
  ["a plain object's properties", { err: { message: 'closed', options: { secret: 'hunter2' } } }],
  ['a field named as a secret', { broker: { password: 'hunter2' }, token: 'hunter2' }],
  ['an error that is its own cause', { err: circular }],
])('keeps out %s', (_, fields) => {
  const line = logged(fields);
  expect(line).toContain('it failed');
  expect(line).not.toContain('hunter2');
});
