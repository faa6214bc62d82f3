import { pino } from 'pino';
import type { Message } from '../src/model/message.ts';
import type { StoreSettings } from '../src/model/settings.ts';
import { openStore, type Store } from '../src/store/store.ts';
import { Retention } from '../src/stream/retention.ts';
import type { BenchGateway, StoreKind } from './gateway.ts';
import type { Lab } from './lab.ts';
import { stoppedGateway } from './stopped.ts';

/** Retention runs this often, as if the messages came over some time. */
const COMMITS_PER_PASS = 10;

export interface Filling {
  tap: string;
  count: number;
  /** How many make a commit. */
  atOnce?: number;
  /** More of the tap's input. */
  spec?: object;
  /** More of the gateway's configuration. */
  settings?: Record<string, unknown>;
  messageOf(number: number): Message;
}

/** For the store of a gateway that is not running. */
export async function withStore<Result>(
  settings: StoreSettings,
  work: (store: Store) => Promise<Result>,
): Promise<Result> {
  const store = await openStore(settings, pino({ level: 'silent' }));
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** A running gateway with one tap, whose log was filled through the store while the gateway was stopped. */
export async function filledGateway(
  lab: Lab,
  kind: StoreKind,
  { tap, count, atOnce = 1000, spec, settings, messageOf }: Filling,
): Promise<BenchGateway & { tapId: string }> {
  const { gateway } = await stoppedGateway(lab, kind, tap, spec, settings);
  const tapId = await withStore(gateway.store, async (store) => {
    const id = String((await store.resources.tap(tap))?.id);
    const claim = await store.writer.claim(id);
    const retention = new Retention(store);
    for (let first = 0; first < count; first += atOnce) {
      const length = Math.min(atOnce, count - first);
      const messages = Array.from({ length }, (_, index) => messageOf(first + index));
      await store.writer.append(claim, { node: 'primary', gaps: [], messages });
      if ((first / atOnce) % COMMITS_PER_PASS === 0) await retention.runOnce(new Date());
    }
    await retention.runOnce(new Date());
    return id;
  });
  await gateway.start();
  return { ...gateway, tapId };
}
