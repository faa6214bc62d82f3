import type { Store } from '../store/store.ts';

export class Rates {
  constructor(_store: Store) {}
}
