/** The most copies that are ever on their way or waiting for their commit. */
export const MAX_CREDIT = 2000;
const MIN_CREDIT = 16;
const FIRST_CREDIT = 64;
/** The most that waits for a commit, and the most in one commit. */
export const BUDGET_BYTES = 16 * 1024 * 1024;

/** How many copies may be unacknowledged: as many as fit a memory budget at the size last seen. */
export class CreditWindow {
  #size = FIRST_CREDIT;
  #outstanding = 0;

  /** The most copies in one commit: half the window, so that the other half arrives meanwhile. */
  get batch(): number {
    return Math.ceil(this.#size / 2);
  }

  /** Takes note of copies that were acknowledged, and returns the credit to grant now. */
  refill(copies: number, bytes: number): number {
    this.#outstanding -= copies;
    if (copies > 0) {
      const fitting = Math.floor(BUDGET_BYTES / Math.max(1, bytes / copies));
      this.#size = Math.max(MIN_CREDIT, Math.min(MAX_CREDIT, fitting));
    }
    const credit = Math.max(0, this.#size - this.#outstanding);
    this.#outstanding += credit;
    return credit;
  }
}
