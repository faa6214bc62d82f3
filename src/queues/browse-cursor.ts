import { Failure } from '../model/failure.ts';

/** A queue has no keys to seek by. So a cursor is a count, with the id of the last message to check it by. */
export interface BrowsePlace {
  offset: number;
  id: string;
}

const VERSION_1 = /^browse1:([1-9]\d{0,8}):(\d{1,19})$/;

export function encodeBrowseCursor({ offset, id }: BrowsePlace): string {
  return Buffer.from(`browse1:${offset}:${id}`).toString('base64url');
}

export function decodeBrowseCursor(cursor: string): BrowsePlace {
  const [, offset, id] = VERSION_1.exec(Buffer.from(cursor, 'base64url').toString()) ?? [];
  if (id !== undefined && encodeBrowseCursor({ offset: Number(offset), id }) === cursor) {
    return { offset: Number(offset), id };
  }
  throw new Failure('INVALID_CURSOR', 'This is not a cursor of a queue. Pass `pageInfo.endCursor` as it came.', {
    field: 'after',
  });
}
