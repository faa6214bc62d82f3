import { Failure } from '../model/failure.ts';

export const MAX_RETURNED = 50_000;
export const MAX_SEARCHED = 1_000_000;

/** The work that one request may cause. Links run in circles, so a short query could otherwise ask for any amount. */
export class Allowance {
  readonly #things: string;
  #returned = 0;
  #searched = 0;

  constructor(things = 'objects of brokers') {
    this.#things = things;
  }

  /**
   * False once it is used up. Only the call that crosses a limit throws: an error for each of the thousands of fields
   * that are still waiting would cost more than their answers.
   */
  spend({ returned = 0, searched = 0 }: { returned?: number; searched?: number }): boolean {
    if (this.#excess) return false;
    this.#returned += returned;
    this.#searched += searched;
    if (!this.#excess) return true;
    throw new Failure(
      'LIMIT_EXCEEDED',
      `The request ${this.#excess}. This field, and every link or list not yet answered, is null. Ask for smaller pages or fewer nested links.`,
    );
  }

  get #excess(): string | null {
    if (this.#returned > MAX_RETURNED) return `asks for more than ${MAX_RETURNED} ${this.#things}`;
    return this.#searched > MAX_SEARCHED ? `searches lists of more than ${MAX_SEARCHED} rows in all` : null;
  }
}
