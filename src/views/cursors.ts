import { createCipheriv, createDecipheriv, createHash, randomFillSync } from 'node:crypto';
import { Failure } from '../model/failure.ts';
import type { Position } from '../model/log.ts';
import { eraOf, type Forked, forkBefore } from '../store/log/forks.ts';

// A position counts every caller's messages, so it is encrypted. AES key wrap (RFC 3394) also authenticates, and gives
// equal texts for equal input. Clients keep cursors, so this layout must stay: version, owner, position, salt.
// After a fork of the log, its era follows.
const CIPHER = 'id-aes128-wrap';
const IV = Buffer.alloc(8, 0xa6);
const VERSION = 1;
const [OWNER_END, MESSAGES_AT, SALT_AT, LENGTH] = [12, 18, 24, 32];
const FORKED_LENGTH = 40;

/** Views never tell how many messages a gap holds, so that count need not be exact. */
export const oneBack = ({ sequence, messages }: Position): Position => ({
  sequence: sequence - 1,
  messages: Math.max(messages - 1, 0),
});

/** The cursors of one view on one tap. */
export class Cursors {
  readonly #key: Buffer;
  readonly #head: Buffer;
  readonly #tap: Forked;

  constructor(key: Buffer, view: string, tap: Forked) {
    this.#tap = tap;
    this.#key = key;
    this.#head = Buffer.concat(
      [Buffer.of(VERSION), createHash('sha256').update(`${view} ${tap.id}`).digest()],
      OWNER_END,
    );
  }

  /** For the place of a message that the caller gets. It is always the same. */
  ofMessage(position: Position): string {
    return this.#seal(this.#plain(position));
  }

  /** For a place between two entries. It is never the same, or two of them would tell whether anything had come between. */
  salted(position: Position): string {
    return this.#seal(randomFillSync(this.#plain(position), SALT_AT, LENGTH - SALT_AT));
  }

  /** Null if it is not one of these. That of an entry which a failover lost gives the fork. */
  read(cursor: string): Position | null {
    const sealed = Buffer.from(cursor, 'base64url');
    if (![LENGTH, FORKED_LENGTH].includes(sealed.length - IV.length) || sealed.toString('base64url') !== cursor)
      return null;
    try {
      const plain = createDecipheriv(CIPHER, this.#key, IV).update(sealed);
      if (!plain.subarray(0, OWNER_END).equals(this.#head)) return null;
      const sequence = plain.readUIntBE(OWNER_END, 6);
      const era = plain.length === FORKED_LENGTH ? plain.readUIntBE(LENGTH, 6) : 0;
      return forkBefore(this.#tap, era, sequence) ?? { sequence, messages: plain.readUIntBE(MESSAGES_AT, 6) };
    } catch {
      return null;
    }
  }

  require(cursor: string): Position {
    const position = this.read(cursor);
    if (position) return position;
    throw invalidCursor();
  }

  /** The last place that a page before this cursor reaches. A salted one stays put, or a caller could step along and count. */
  placeBefore(cursor: string): Position {
    const position = this.require(cursor);
    return this.ofMessage(position) === cursor ? oneBack(position) : position;
  }

  #plain({ sequence, messages }: Position): Buffer {
    const era = eraOf(this.#tap, sequence);
    const plain = Buffer.concat([this.#head], era ? FORKED_LENGTH : LENGTH);
    if (era) plain.writeUIntBE(era, LENGTH, 6);
    plain.writeUIntBE(sequence, OWNER_END, 6);
    plain.writeUIntBE(messages, MESSAGES_AT, 6);
    return plain;
  }

  #seal(plain: Buffer): string {
    return createCipheriv(CIPHER, this.#key, IV).update(plain).toString('base64url');
  }
}

export function invalidCursor(): Failure {
  return new Failure(
    'INVALID_CURSOR',
    'This is not a cursor of this view, or its messages were replaced. Start again without one.',
  );
}
