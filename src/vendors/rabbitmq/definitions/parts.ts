import type { Document } from './document.ts';
import { type Entry, groupBy, isLink, type List } from './entry.ts';
import { exactJson, type Fields } from './json.ts';

/**
 * A body may have 10 MB by default, and 3.13 refuses one that it cannot read in one piece of 8 MB. From 4.2.8 and 4.3.2
 * the limit holds for a form's file too.
 */
export const MOST_PART_BYTES = 4_000_000;

/** The order in which the broker imports one file. */
const ORDER: readonly List[] = [
  ...(['users', 'vhosts', 'permissions', 'exchanges', 'topic_permissions', 'global_parameters'] as const),
  ...(['policies', 'parameters', 'queues', 'bindings'] as const),
];

/** 3.10 crashes on an object that lacks one of these, which 4.x fills in. */
const DEFAULTS: Partial<Record<List, Fields>> = {
  queues: { durable: true, auto_delete: false, arguments: {} },
  exchanges: { durable: true, auto_delete: false, arguments: {} },
  bindings: { routing_key: '', arguments: {} },
};

/** A definitions file of its own. */
export interface Part {
  entries: readonly Entry[];
  body: Buffer;
}

export function lacksDefaults({ list, fields }: Entry): boolean {
  return Object.keys(DEFAULTS[list] ?? {}).some((field) => !(field in fields));
}

const fieldsToSend = ({ list, fields }: Entry): Fields => ({ ...DEFAULTS[list], ...fields });

/** Each part repeats the file's version, which says how its passwords are hashed. */
function partOf({ root }: Document, entries: readonly Entry[]): Part {
  const head = Object.entries(root).filter(([, value]) => typeof value === 'string');
  const lists = [...groupBy(entries, ({ list }) => list)].map(([list, held]) => [list, held.map(fieldsToSend)]);
  return { entries, body: Buffer.from(exactJson(Object.fromEntries([...head, ...lists]))) };
}

/**
 * The entries as files of at most `mostBytes`, where none needs what a later one holds. An entry that is larger has a
 * part to itself.
 */
export function inParts(file: Document, entries: readonly Entry[], mostBytes: number): Part[] {
  const whole = partOf(file, entries);
  if (whole.body.length <= mostBytes) return [whole];
  const room = mostBytes - partOf(file, []).body.length - ORDER.map((list) => `,"${list}":[]`).join('').length;
  const ordered = entries.toSorted((a, b) => ORDER.indexOf(a.list) - ORDER.indexOf(b.list));
  const groups: Entry[][] = [];
  // Links come last: one that runs declares the queues that it misses, with arguments of its own.
  for (const run of [ordered.filter((entry) => !isLink(entry)), ordered.filter(isLink)]) {
    let left = 0;
    for (const entry of run) {
      const size = Buffer.byteLength(exactJson(fieldsToSend(entry))) + 1;
      if (size > left) {
        groups.push([]);
        left = room;
      }
      groups.at(-1)?.push(entry);
      left -= size;
    }
  }
  return groups.map((group) => partOf(file, group));
}
