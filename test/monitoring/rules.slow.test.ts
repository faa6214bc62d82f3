import { expect, test } from 'vitest';
import { read } from '../docs/blocks.ts';
import { PASSED, promtool, RULES, RULES_FILE, testRules } from './support.ts';

/** Values are in promtool's notation, a minute apart: `0x9` is ten zeros, `_x9` is nine missed scrapes. */
const on = (instance: string, name: string, labels: string, values: string) => ({
  series: `tapline_${name}{job="prod",instance="${instance}",${labels}}`,
  values,
});
const both = (name: string, labels: string, values: string) => ['a', 'b'].map((each) => on(each, name, labels, values));

const MAIN = 'broker="main"';
const queue = (name: string, node = 'one') => `${MAIN},node="${node}",queue="${name}",dead_letter="${name === 'DLQ'}"`;
const [ORDERS, DLQ, TAP, DIVERT] = [queue('orders'), queue('DLQ'), `${MAIN},tap="t"`, `${MAIN},kind="DIVERT"`];
const READ = both('queues_up', MAIN, '1x99');
const HOURLY = both('backup_interval_seconds', MAIN, '3600x199');

/** An alert, a story, its series, and how many of that alert fire at each minute. */
const CASES: [string, string, object[], Record<number, number>][] = [
  [
    'QueueHasNoConsumer',
    'the consumer leaves and returns',
    [...both('queue_messages', ORDERS, '5x30'), ...both('queue_consumers', ORDERS, '1x9 0x9 1x9')],
    { 9: 0, 14: 0, 16: 1, 21: 0 },
  ],
  [
    'QueueHasNoConsumer',
    'the queue is empty, or holds dead letters',
    [
      ...both('queue_messages', ORDERS, '0x30'),
      ...both('queue_messages', DLQ, '5x30'),
      ...[ORDERS, DLQ].flatMap((each) => both('queue_consumers', each, '0x30')),
    ],
    { 20: 0 },
  ],
  [
    'QueueHasNoConsumer',
    'another node has the consumer',
    [
      ...both('queue_messages', ORDERS, '5x30'),
      ...both('queue_consumers', ORDERS, '0x30'),
      ...both('queue_consumers', queue('orders', 'two'), '1x30'),
    ],
    { 20: 0 },
  ],
  ['QueueHasNoConsumer', 'consumers are not known', both('queue_messages', ORDERS, '5x30'), { 20: 0 }],
  [
    'ConsumersUnknown',
    'the broker stops counting them',
    [...both('queue_messages', ORDERS, '5x40'), ...both('queue_consumers', ORDERS, '1x9 stale')],
    { 9: 0, 30: 1 },
  ],
  [
    'DeadLettersGrow',
    'a gateway starts just after one has arrived',
    [on('a', 'queue_messages', DLQ, '0x29 5x2 2x30'), on('b', 'queue_messages', DLQ, '_x31 5 2x30')],
    { 29: 0, 35: 1 },
  ],
  [
    'DeadLettersGrow',
    'some arrive in an outage, after a purge of more',
    both('queue_messages', DLQ, '100x10 0x30 _x20 50x30'),
    { 40: 0, 63: 1, 85: 0 },
  ],
  [
    'DeadLettersGrow',
    'one arrives',
    [...READ, ...both('queue_messages', DLQ, '7x29 8x60')],
    { 5: 0, 29: 0, 31: 1, 50: 0 },
  ],
  [
    'DeadLettersGrow',
    'one arrives after a purge',
    [...READ, ...both('queue_messages', DLQ, '7x29 0x2 1x30')],
    { 31: 0, 34: 1 },
  ],
  [
    'DeadLettersGrow',
    'the broker makes the queue for its first',
    [...READ, ...both('queue_messages', DLQ, '_x30 1x60')],
    { 31: 1, 50: 0 },
  ],
  [
    'DeadLettersGrow',
    'one arrives while nothing is scraped',
    [on('a', 'queue_messages', DLQ, '7x9'), on('b', 'queue_messages', DLQ, '_x60 8x30')],
    { 61: 1, 80: 0 },
  ],
  [
    'DeadLettersGrow',
    'none arrives in an outage',
    [...both('queues_up', MAIN, '1x9 0x49 1x30'), ...both('queue_messages', DLQ, '7x9 stale _x49 7x30')],
    { 20: 0, 61: 0 },
  ],
  [
    'DeadLettersGrow',
    'a gateway joins, and the broker fails over',
    [
      ...READ,
      on('a', 'queue_messages', DLQ, '7x39 stale'),
      on('b', 'queue_messages', DLQ, '_x20 7x19 stale'),
      ...both('queue_messages', queue('DLQ', 'two'), '_x40 7x30'),
    ],
    { 21: 0, 41: 0, 60: 0 },
  ],
  [
    'QueuesUnreadable',
    'one gateway fails to read, then both',
    [
      on('a', 'queues_up', MAIN, '0x40'),
      on('b', 'queues_up', MAIN, '1x19 0x20'),
      ...both('broker_node_up', MAIN, '1x29 0x10'),
    ],
    { 19: 0, 26: 1, 35: 0 },
  ],
  ['QueuesOmitted', 'the cap is passed', both('queues_omitted', MAIN, '0x19 3x30'), { 19: 0, 36: 1 }],
  ['LostMessages', 'a gap comes', both('gaps_total', TAP, '0x29 1x60'), { 29: 0, 31: 1, 50: 0 }],
  [
    'LostMessages',
    'a new gateway finds a gap after an outage',
    [on('a', 'gaps_total', TAP, '0x9'), on('b', 'gaps_total', TAP, '_x60 1x30')],
    { 61: 1, 80: 0 },
  ],
  ['LostMessages', 'a new tap has a gap at its first scrape', both('gaps_total', TAP, '_x30 1x30'), { 31: 1, 50: 0 }],
  [
    'LostMessages',
    'a new gateway reports old gaps',
    [on('a', 'gaps_total', TAP, '3x29'), on('b', 'gaps_total', TAP, '_x60 3x30')],
    { 61: 0 },
  ],
  ['LostMessages', 'a tap is made anew, and has a gap', both('gaps_total', TAP, '3x29 0x19 1x9'), { 45: 0, 51: 1 }],
  ['CaptureLags', 'copies wait', [on('a', 'capture_lag_seconds', TAP, '5x9 90x9')], { 9: 0, 13: 1 }],
  [
    'CaptureLags',
    'one node of two is not captured',
    [on('a', 'capture_up', `${TAP},node="one"`, '1x20'), on('a', 'capture_up', `${TAP},node="two"`, '1x9 0x9')],
    { 9: 0, 13: 1 },
  ],
  [
    'SubscriberNearRetention',
    'it falls behind',
    both('largest_backlog_messages', TAP, '500000x9 900000x9'),
    { 9: 0, 16: 1 },
  ],
  [
    'Drift',
    'a divert is changed by hand, and put back',
    both('drifted_resources', DIVERT, '0x9 1x9 0x9'),
    { 9: 0, 16: 1, 21: 0 },
  ],
  [
    'DriftRepaired',
    'a repair is made',
    both('last_repair_timestamp_seconds', DIVERT, '_x10 600x30'),
    { 9: 0, 11: 1, 26: 0 },
  ],
  [
    'ResourceUnwell',
    'more are degraded than have drifted',
    [...both('drifted_resources', DIVERT, '1x30'), ...both('resources', `${DIVERT},state="DEGRADED"`, '1x9 2x20')],
    { 9: 0, 16: 1 },
  ],
  [
    'ReconcileFails',
    'passes fail',
    both('reconcile_seconds_count', `${MAIN},outcome="failed"`, '1x9 2+6x20'),
    { 9: 0, 17: 1 },
  ],
  [
    'BackupStale',
    'one is missed, and the next is good',
    [...HOURLY, ...both('backup_last_good_timestamp_seconds', MAIN, '0x119 7200x9')],
    { 89: 0, 102: 1, 121: 0 },
  ],
  ['BackupStale', 'there is no schedule', both('backup_last_good_timestamp_seconds', MAIN, '0x199'), { 150: 0 }],
  [
    'BackupMissing',
    'the first comes late',
    [...HOURLY, ...both('store_up', '', '1x99'), ...both('backup_last_good_timestamp_seconds', MAIN, '_x70 4200x9')],
    { 59: 0, 61: 1, 71: 0 },
  ],
  ['BackupMissing', 'the store cannot tell', [...HOURLY, ...both('store_up', '', '0x99')], { 70: 0 }],
  [
    'BrokerUnreachable',
    'one gateway loses it, then both',
    [on('a', 'broker_node_up', MAIN, '0x20'), on('b', 'broker_node_up', MAIN, '1x9 0x9')],
    { 9: 0, 13: 1 },
  ],
  [
    'BrokerSlow',
    'answers take seconds',
    [
      ...both('broker_request_seconds_bucket', `${MAIN},le="2.5"`, '0+9x9 81x30'),
      ...['10', '+Inf'].flatMap((le) => both('broker_request_seconds_bucket', `${MAIN},le="${le}"`, '0+9x40')),
    ],
    { 9: 0, 30: 1 },
  ],
  [
    'Down',
    'one gateway goes, and the other loses the store',
    [on('a', 'store_up', '', '1x4 stale'), on('b', 'store_up', '', '1x19 0x9')],
    { 19: 0, 22: 1 },
  ],
  [
    'Down',
    'all go, beside another installation',
    [...both('store_up', '', '1x9 stale'), { series: 'tapline_store_up{job="staging"}', values: '1x30' }],
    { 9: 0, 12: 1 },
  ],
  ['Down', 'none was ever scraped', [], { 5: 1 }],
  ['StoreFilling', 'it grows fast', both('store_size_bytes', '', '0+100000000x60'), { 10: 0, 40: 1 }],
];

test.each(CASES)('Tapline%s, when %s', async (alert, _, series, firing) => {
  const checks = Object.entries(firing).map(([minute, count]) => ({
    expr: `count(ALERTS{alertname="Tapline${alert}",alertstate="firing"}) or vector(0)`,
    eval_time: `${minute}m`,
    exp_samples: [{ labels: '{}', value: count }],
  }));
  expect(await testRules({ input_series: series, promql_expr_test: checks })).toEqual(PASSED);
});

test('an alert names its queue, and no gateway', async () => {
  const alert = {
    exp_labels: { job: 'prod', broker: 'main', queue: 'DLQ', severity: 'critical' },
    exp_annotations: { summary: 'The dead-letter queue DLQ on main has grown.' },
  };
  const checks = [{ alertname: 'TaplineDeadLettersGrow', eval_time: '5m', exp_alerts: [alert] }];
  const series = both('queue_messages', DLQ, '0+1x9');
  expect(await testRules({ input_series: series, alert_rule_test: checks })).toEqual(PASSED);
});

test('the rules are valid, and each has a case here and an entry in the runbook', async () => {
  expect(await promtool(['check', 'rules', RULES_FILE])).toEqual(PASSED);
  const names = new Set(RULES.map(({ alert }) => alert));
  expect(new Set(CASES.map(([alert]) => `Tapline${alert}`))).toEqual(names);
  expect(new Set(read('docs/guides/runbook.md').match(/(?<=^\| `)Tapline\w+/gm))).toEqual(names);
});
