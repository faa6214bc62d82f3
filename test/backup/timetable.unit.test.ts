import { expect, it } from 'vitest';
import { expiredSafety, expiredScheduled, isStale, periodStart } from '../../src/backup/timetable.ts';
import { parseConfig } from '../../src/config/load.ts';
import '../../src/vendors/index.ts';

const NOW = Date.parse('2030-01-05T02:00Z');
const nodes = [{ name: 'n', management: 'http://mq', amqp: 'amqp://mq' }];
const broker = { name: 'main', kind: 'artemis', username: 'u', password: 'p', nodes };
const settingsOf = (backups, rest = {}) =>
  parseConfig({ brokers: [{ ...broker, backups }], ...rest }).brokers[0].backups;
const aged = (days, vhost = null) => ({ days, vhost, createdAt: new Date(NOW - days * 86_400_000) });

it.each([
  [{ at: '02:30' }, '2030-01-04T02:30Z'],
  [{ at: '2:00' }, '2030-01-05T02:00Z'],
  [{ every: '6h' }, '2030-01-05T00:00Z'],
  [{ every: '6h', at: '14:30' }, '2030-01-04T20:30Z'],
  [{ every: '7d' }, '2030-01-03T00:00Z'],
])('%j last fell due at %s', (backups, due) => {
  expect(periodStart(settingsOf(backups).schedule, NOW)).toBe(Date.parse(due));
});

it.each([
  [{}, []],
  [{ count: 2 }, [30, 400]],
  [{ age: '25d' }, [30, 400]],
  [{ age: '1d' }, [20, 30, 400]],
  [{ count: 1, age: '35d' }, [400]],
  [{ count: 3, age: '1d' }, [400]],
])('keeping %j expires the scheduled backups that are %j days old', (keep, gone) => {
  const all = [10, 20, 30, 400].map((days) => aged(days));
  expect(expiredScheduled(all, settingsOf({ every: '1d', keep }), NOW).map(({ days }) => days)).toEqual(gone);
});

it('expires safety backups after 30 days, but not the newest of a broker or vhost', () => {
  const all = [aged(1), aged(29), aged(31), aged(40, 'shop'), aged(50, 'shop')];
  expect(expiredSafety(all, settingsOf(undefined), NOW).map(({ days }) => days)).toEqual([31, 50]);
});

it('counts the age of a safety backup from the upgrade that made it expire', () => {
  const upgraded = (days, daysSince) => ({ ...aged(days), keptSince: aged(daysSince).createdAt });
  const all = [aged(1), upgraded(200, 29), upgraded(300, 31)];
  expect(expiredSafety(all, settingsOf(undefined), NOW).map(({ days }) => days)).toEqual([300]);
});

it.each([
  [{ at: '24:00' }, /backups\.at: expected a time of day/],
  [{ at: '02:30', every: '7h' }, /backups\.every: .*divides a day/],
  [{ keep: { count: 3 } }, /backups\.keep: .*add every or at/],
  [{ every: '1d', keep: { count: 0 } }, /keep\.count: expected a whole number from 1/],
  [{ cron: '0 2 * * *' }, /backups\.cron: unknown key/],
])('refuses %j', (backups, cause) => {
  expect(() => settingsOf(backups)).toThrow(cause);
});

it('refuses a schedule on PostgreSQL without a key', () => {
  expect(() => settingsOf({ at: '02:30' }, { store: { url: 'postgres://db/tapline' } })).toThrow(/secretKey: missing/);
});

it.each([
  [null, undefined, false],
  [null, 400, false],
  [86_400_000, undefined, true],
  [86_400_000, 1.5, false],
  [86_400_000, 1.51, true],
])('with a period of %s ms and a good backup of %s days, stale is %s', (everyMs, days, stale) => {
  expect(isStale(everyMs, days && aged(days).createdAt, NOW)).toBe(stale);
});
