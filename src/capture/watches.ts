import { Alarm } from '../model/waiting.ts';
import type { LogReader } from '../store/log-reader.ts';

const POLL_MS = 1000;

interface Watch {
  alarms: Set<Alarm>;
  poll: NodeJS.Timeout;
}

/** Wakes a tap's subscribers. A notice only makes that quick; one poll for each watched tap is the guarantee. */
export class Watches {
  readonly #reader: LogReader;
  readonly #watches = new Map<string, Watch>();

  constructor(reader: LogReader) {
    this.#reader = reader;
  }

  notify(tapId: string): void {
    for (const alarm of this.#watches.get(tapId)?.alarms ?? []) alarm.ring();
  }

  count(tapId: string): number {
    return this.#watches.get(tapId)?.alarms.size ?? 0;
  }

  /** The alarm rings whenever the tap's log may have changed, until `release`. */
  watch(tapId: string): { alarm: Alarm; release(): void } {
    const watch = this.#watches.get(tapId) ?? { alarms: new Set<Alarm>(), poll: this.#startPolling(tapId) };
    this.#watches.set(tapId, watch);
    const alarm = new Alarm();
    watch.alarms.add(alarm);
    const release = (): void => {
      if (!watch.alarms.delete(alarm) || watch.alarms.size > 0) return;
      clearInterval(watch.poll);
      this.#watches.delete(tapId);
    };
    return { alarm, release };
  }

  #startPolling(tapId: string): NodeJS.Timeout {
    let last = '';
    let isPolling = false;
    const poll = async (): Promise<void> => {
      if (isPolling) return;
      isPolling = true;
      const now = await this.#reader.state(tapId).then(
        (state) => (state ? `${state.head.sequence} ${state.isStopped}` : 'deleted'),
        () => 'unreadable',
      );
      if (now !== last) this.notify(tapId);
      last = now;
      isPolling = false;
    };
    return setInterval(poll, POLL_MS).unref();
  }
}
