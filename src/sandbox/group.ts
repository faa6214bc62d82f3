import { untilReady } from './readiness.ts';
import type { Server } from './server.ts';
import { prepare } from './workspace.ts';

interface Member {
  destroy(): Promise<void>;
}

/** Servers and directories that make up one system, and end together. */
export class Group {
  readonly #members: Promise<Member>[] = [];
  #isDestroyed = false;

  /** Leaves nothing behind if a step fails, not even a member that was still starting. */
  static form<T>(steps: (group: Group) => Promise<T>): Promise<T> {
    const group = new Group();
    return prepare(group, () => steps(group));
  }

  add<T extends Member>(starting: Promise<T>): Promise<T> {
    this.#members.push(starting);
    return starting;
  }

  /** Waits until `check` stops rejecting. */
  until(label: string, servers: readonly Server[], check: () => Promise<unknown>): Promise<void> {
    const probe = async (): Promise<void> => void (await check());
    const log = async (): Promise<string> =>
      (await Promise.all(servers.map(async (server, index) => `Node ${index + 1}:\n${await server.log()}`))).join('\n');
    return untilReady({ label, probe, alive: () => !this.#isDestroyed, log });
  }

  /** Last first, so that what the others depend on goes after them. */
  async destroy(): Promise<void> {
    this.#isDestroyed = true;
    for (const result of (await Promise.allSettled(this.#members)).reverse()) {
      if (result.status === 'fulfilled') await result.value.destroy();
    }
  }
}
