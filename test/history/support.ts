import fc from 'fast-check';
import rhea from 'rhea';
import { encodeCursor } from '../../src/store/log/cursor.ts';
import { SearchLimits } from '../../src/stream/history/limits.ts';
import { textMessage } from '../support/logs.ts';

export const unhurried = () => new SearchLimits(Number.POSITIVE_INFINITY);

/** A budget whose clock moves only when it is read. */
export function ticks(count: number) {
  let now = 0;
  return new SearchLimits(count, () => now++);
}

export const textsOf = ({ messages }) => messages.map(({ body }) => body.toString());

export function encodedMessage(value) {
  const writer = new rhea.types.Writer();
  writer.write(Array.isArray(value) ? rhea.types.wrap_list(value) : rhea.types.wrap_map(value));
  return { ...textMessage('', { bodyKind: Array.isArray(value) ? 'LIST' : 'MAP' }), body: writer.toBuffer() };
}

export const cut = ({ envelope, body }, length: number) => ({
  envelope: { ...envelope, truncated: true },
  body: body.subarray(0, length),
});

/** Every page of a search, in the order of the log. */
export async function allPages(history, request, budget = unhurried) {
  const pages = [];
  for (let next = { after: null, before: null, isBackward: false, size: 100, filter: null, ...request }; ; ) {
    const page = await history.page(next, budget());
    pages.push(page);
    if (!(next.isBackward ? page.hasPreviousPage : page.hasNextPage)) return next.isBackward ? pages.reverse() : pages;
    const cursor = encodeCursor(next.tap, next.isBackward ? page.start : page.end);
    next = { ...next, [next.isBackward ? 'before' : 'after']: cursor };
  }
}

export const awkwardText = fc.string({
  unit: fc.constantFrom('a', '1', '.', '"', '\\', '/', '[', ']', '{', '*', '$', ' ', '\n', '\0', 'é', '😀'),
  maxLength: 4,
});
