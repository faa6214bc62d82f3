import { Failure } from '../../../model/failure.ts';
import type { MBeans } from '../jolokia/mbeans.ts';
import { exec, type JolokiaRequest, read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';

// A short list is answered with success: `view` permissions can hide MBeans, and Jolokia can be set to cut long
// answers. So every list is checked against what the broker itself says it has.

const TRIES = 3;
/** Where clients keep making and deleting the same queue, as many as one reading in four names it and finds it gone. */
const TRIES_TO_FIND = 12;
/** Before 2.38, the page -1 that stands for all rows gives none. */
const LARGEST_PAGE = 2 ** 31 - 1;

/** A kind of MBean. */
export interface Pattern {
  /** In the plural. */
  what: string;
  rows(mbeans: MBeans): JolokiaRequest;
  /** The attribute of a row that holds its name. */
  key: string;
  /** The attribute of the broker that holds every name. */
  names: 'AddressNames' | 'QueueNames' | 'DivertNames' | 'BridgeNames';
  /** Which of those names the rows are to have; by default all. */
  covers?(name: string): boolean;
}

/** What one of the console's views answers. `count` is how many rows pass the filter. */
export interface View<Row> {
  data: Row[];
  count: number;
}

/** In one page: the broker sorts afresh for each, so several would be no snapshot. */
export function readView({ broker }: MBeans, operation: string, options: object = {}): JolokiaRequest {
  return exec(broker, operation, JSON.stringify({ field: '', operation: '', value: '', ...options }), 1, LARGEST_PAGE);
}

/** It gives no names, since its caller may not be meant to see them. */
export function shortList(node: ArtemisNode, what: string, missing: number): Failure {
  return new Failure(
    'REFUSED',
    `Node ${node.name} leaves ${missing} of its ${what} out of their list. See that Tapline's broker user may view them all, and that Jolokia does not cut its answers.`,
  );
}

/** An object may go while its list is read, so it is missing only if it is missing at every try. */
export async function readWhole<Value>(
  node: ArtemisNode,
  what: string,
  attempt: () => Promise<{ value: Value; missing: string[] }>,
): Promise<Value> {
  let { value, missing } = await attempt();
  for (let tries = 1; missing.length > 0; tries++) {
    if (tries === TRIES_TO_FIND) throw shortList(node, what, missing.length);
    const before = new Set(missing);
    ({ value, missing } = await attempt());
    missing = missing.filter((name) => before.has(name));
  }
  return value;
}

export function readPattern<Row>(node: ArtemisNode, pattern: Pattern): Promise<Row[]> {
  const { what, rows, key, names, covers = () => true } = pattern;
  return readWhole(node, what, async () => {
    for (let tries = 1; ; tries++) {
      const { answers } = await node.query((mbeans) => ({ names: read(mbeans.broker, names), rows: rows(mbeans) }));
      // An MBean that vanishes in mid-read fails all of it, so that is worth another try.
      try {
        const value = [...answers.rows.matches<Row>()];
        const shown = new Set(value.map((row) => (row as Record<string, unknown>)[key]));
        return { value, missing: answers.names.value<string[]>().filter((name) => covers(name) && !shown.has(name)) };
      } catch (error) {
        if (tries === TRIES || answers.rows.reply.status === 403) throw error;
      }
    }
  });
}
