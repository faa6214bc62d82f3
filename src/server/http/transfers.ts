import { TooFrequent } from '../guards/limits.ts';

/** What the transfers of one principal may keep in memory together. */
const HELD_BYTES = 256 * 2 ** 20;
/** Past that, a transfer that has waited this long for its client makes room. */
const EVICT_AFTER_MS = 2000;
/** An ordinary page or batch is left to `limits.maxStall`, so that a crowd of slow readers on one token stays. */
const LARGE_RESULT_BYTES = 4 * 2 ** 20;

interface Transfer {
  bytes: number;
  since: number;
  /** Absent unless it waits for the client. */
  cut: (() => void) | undefined;
}

interface Account {
  bytes: number;
  /** The one that moved longest ago is first. */
  transfers: Map<object, Transfer>;
}

/** One transfer's share. Each call replaces what it held before. */
export interface Hold {
  /** For a request's body, which is also kept as text. Throws if there is no room. */
  receiving(bytes: number, cut?: () => void): void;
  /** For a result that the client has yet to read. */
  sending(bytes: number, cut: () => void): void;
  release(): void;
}

/**
 * Bounds the memory of large requests and responses under way. None waits for another, and principals share nothing,
 * so a stalled client holds up nobody.
 */
export class Transfers {
  readonly #accounts = new Map<string, Account>();

  /** Once `ended` is aborted, it holds nothing. */
  holdFor(principal: string, ended?: AbortSignal): Hold {
    const set = (bytes: number, cut?: () => void): boolean =>
      this.#set(principal, hold, ended?.aborted ? 0 : bytes, cut);
    const hold: Hold = {
      receiving: (bytes, cut) => {
        if (set(2 * bytes, cut)) return;
        hold.release();
        throw new TooFrequent(
          `This caller's large requests and responses under way take more than ${HELD_BYTES} bytes. Send fewer at once.`,
          EVICT_AFTER_MS,
        );
      },
      sending: (bytes, cut) => void set(bytes > LARGE_RESULT_BYTES ? bytes : 0, cut),
      release: () => void set(0),
    };
    ended?.addEventListener('abort', hold.release);
    return hold;
  }

  /** False if the principal is past its bound even without its stalled transfers. */
  #set(principal: string, hold: Hold, bytes: number, cut?: () => void): boolean {
    if (bytes === 0 && !this.#accounts.has(principal)) return true;
    const account: Account = this.#accounts.get(principal) ?? { bytes: 0, transfers: new Map() };
    const { transfers } = account;
    const now = performance.now();
    account.bytes += bytes - (transfers.get(hold)?.bytes ?? 0);
    transfers.delete(hold);
    if (bytes > 0) transfers.set(hold, { bytes, since: now, cut });
    if (transfers.size > 0) this.#accounts.set(principal, account);
    else this.#accounts.delete(principal);

    for (const [other, transfer] of transfers) {
      if (bytes === 0 || account.bytes <= HELD_BYTES || now - transfer.since < EVICT_AFTER_MS) break;
      if (!transfer.cut) continue;
      account.bytes -= transfer.bytes;
      transfers.delete(other);
      transfer.cut();
    }
    return account.bytes <= HELD_BYTES;
  }
}
