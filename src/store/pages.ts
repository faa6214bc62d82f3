/** A page of a list that runs from the newest to the oldest. */
export interface Newest {
  before: number | undefined;
  limit: number;
}
