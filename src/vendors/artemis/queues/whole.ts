// Management lists a queue's messages with their ids, but cuts them. AMQP gives them whole, without those ids. This
// file asks for listed messages by a selector, and tells which delivery is which.

import { toText } from '../../../message/amqp/spelling.ts';
import { BATCH_BYTES } from '../../../port/bulk.ts';
import type { QueuedMessage } from '../../../port/queues.ts';
import { readItems } from '../copy/items.ts';
import { find } from '../copy/origin.ts';
import { findSections } from '../copy/sections.ts';
import type { RawCopy } from '../drain/transfers.ts';
import type { QueueItem } from '../inventory/model.ts';
import type { ArtemisNode } from '../node.ts';
import { Browser } from './browser.ts';
import { type Delivered, deliveredFrom, isAttachable, Receiver } from './receiver.ts';
import type { ListedMessage } from './shown.ts';

/** Every AMQP message has a group sequence to a selector, and no other has one by this name. */
export const IS_AMQP = 'JMSXGroupSeq IS NOT NULL';
export const IS_NOT_AMQP = 'JMSXGroupSeq IS NULL';
export const QUIET_MS = 2000;

/** A selector has to fit one frame. */
export const MAX_FETCHED = 500;
const MAX_ID_LENGTH = 120;
/** How many messages with the same marks are read through to find the wanted ones. */
const MAX_ALIKE = 5000;

export type Wanted = Pick<ListedMessage, 'id' | 'listing'>;

interface Place {
  node: ArtemisNode;
  queue: QueueItem;
  maxBodyBytes: number;
}

/** By the broker's id. */
export type Wholes = Map<string, Delivered>;

const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;
const anyOf = (terms: readonly string[]): string => `(${[...new Set(terms)].join(' OR ')})`;
export const hasPlainId = ({ listing: { userId } }: Wanted): boolean =>
  userId !== null && userId.length <= MAX_ID_LENGTH && /^[ -[\]-~]*$/.test(userId);

export function withUserIds(listed: readonly Wanted[]): string {
  return `AMQUserID IN (${[...new Set(listed.map(({ listing }) => quoted(listing.userId as string)))]})`;
}

function termFor({ listing: { isAmqp, originalId, timestamp } }: Wanted): string {
  if (originalId === null || !/^\d{1,18}$/.test(originalId)) return `AMQTimestamp = ${timestamp}`;
  return `${isAmqp ? '"m.x-opt-ORIG-MESSAGE-ID"' : '_AMQ_ORIG_MESSAGE_ID'} = ${originalId}`;
}

async function browsing(place: Place, selector: string, read: (receiver: Receiver) => Promise<void>): Promise<void> {
  const { node, queue, maxBodyBytes } = place;
  const receiver = await Receiver.open(node, queue, { selector, right: 'BROWSE', maxBodyBytes });
  await read(receiver).finally(() => receiver.close());
}

function sentId({ bytes, totalSize }: RawCopy): string {
  const section = findSections(bytes, totalSize).sections.find(({ kind }) => kind === 'properties');
  const [id] = section ? readItems(bytes, section).items : [];
  return id ? toText(id) : '';
}

/** A CORE message's id is a UUID from its client. Two with one id, from one queue, are the same message. */
async function byUserId(place: Place, listed: readonly Wanted[], wholes: Wholes): Promise<void> {
  const waiting = new Map<string, string[]>();
  for (const { id, listing } of listed) {
    const key = `${listing.userId} ${listing.originalId} ${listing.originalQueue}`;
    waiting.set(key, [...(waiting.get(key) ?? []), id]);
  }
  await browsing(place, `${withUserIds(listed)} AND ${IS_NOT_AMQP}`, async (receiver) => {
    while (waiting.size > 0) {
      const copies = await receiver.take(waiting.size, QUIET_MS);
      if (copies.length === 0) return;
      for (const raw of copies) {
        const whole = deliveredFrom(raw, true, place.maxBodyBytes);
        const marker = (name: string): string | null => find(whole.markers, `x-opt-ORIG-${name}`)?.value ?? null;
        const key = `${sentId(raw)} ${marker('MESSAGE-ID')} ${marker('QUEUE')}`;
        for (const id of waiting.get(key) ?? []) wholes.set(id, whole);
        waiting.delete(key);
      }
    }
  });
}

/** Others can share their marks. So all that match are listed before and after, and told apart by their places. */
async function byPlace(place: Place, listed: readonly Wanted[], marks: string, wholes: Wholes): Promise<void> {
  const isAmqp = listed[0]?.listing.isAmqp === true;
  const selector = `${marks} AND ${isAmqp ? IS_AMQP : IS_NOT_AMQP}`;
  const [browser, wanted] = [new Browser(place.node, place.queue, selector), new Set(listed.map(({ id }) => id))];
  const before = await browser.read(0, MAX_ALIKE);
  if (!before.every(({ listing }) => listing.isConvertible)) return;
  const ids = before.slice(0, before.findLastIndex(({ id }) => wanted.has(id)) + 1).map(({ id }) => id);
  if (ids.length === 0) return;
  const found: Wholes = new Map();
  let count = 0;
  await browsing(place, selector, async (receiver) => {
    while (count < ids.length) {
      const copies = await receiver.take(Math.min(ids.length - count, listed.length + 20), QUIET_MS);
      if (copies.length === 0) return;
      for (const raw of copies) {
        const id = ids[count++] as string;
        if (wanted.has(id)) found.set(id, deliveredFrom(raw, !isAmqp, place.maxBodyBytes));
      }
    }
  });
  const after = await browser.read(0, ids.length);
  if (count === ids.length && ids.every((id, index) => id === after[index]?.id))
    for (const [id, whole] of found) wholes.set(id, whole);
}

/** Of `MAX_FETCHED` at most. Those that cannot be read safely, or cannot be told from others, are left out. */
export async function fetchWhole(place: Place, listed: readonly Wanted[]): Promise<Wholes> {
  const wholes: Wholes = new Map();
  const safe = isAttachable(place.queue) ? listed.filter(({ listing }) => listing.isConvertible) : [];
  for (const isAmqp of [false, true]) {
    const some = safe.filter(({ listing }) => listing.isAmqp === isAmqp);
    const [named, nameless] = [some.filter(hasPlainId), some.filter((each) => !hasPlainId(each))];
    if (named.length > 0)
      await (isAmqp ? byPlace(place, named, withUserIds(named), wholes) : byUserId(place, named, wholes));
    if (nameless.length > 0) await byPlace(place, nameless, anyOf(nameless.map(termFor)), wholes);
  }
  return wholes;
}

/** The whole message where there is one, with what only management knows. */
export function wholeOr(listed: ListedMessage, wholes: Wholes): QueuedMessage {
  const whole = wholes.get(listed.id)?.message;
  return whole ? { ...whole, id: listed.id, redelivered: listed.redelivered, expiresAt: listed.expiresAt } : listed;
}

/** In groups that can be fetched at once, and held in memory. */
export function fetchable<Item extends Wanted>(listed: readonly Item[], maxBodyBytes = Infinity): Item[][] {
  const groups: Item[][] = [];
  let bytes = Infinity;
  for (const each of listed) {
    if (bytes >= BATCH_BYTES || groups.at(-1)?.length === MAX_FETCHED) {
      groups.push([]);
      bytes = 0;
    }
    groups.at(-1)?.push(each);
    bytes += Math.min(each.listing.size, maxBodyBytes);
  }
  return groups;
}
