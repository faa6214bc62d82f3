import type { Store } from '../store/store.ts';

export class History {
  constructor(_store: Store) {}
}
