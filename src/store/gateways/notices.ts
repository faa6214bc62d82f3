import { sql } from 'drizzle-orm';
import { randomId } from '../../model/random-id.ts';
import type { Database } from '../engines/engine.ts';
import { gateways, notices } from '../tables.ts';

export const CHANNEL = 'tapline';
/** PostgreSQL refuses a payload of 8,000 bytes, and with it the notices that are sent along. */
const MAX_PAYLOAD_BYTES = 7999;
const MAX_UNSENT = 10_000;

/**
 * Short texts between gateways: over NOTIFY, and through a table to those behind a pooler. Those that wait together are
 * sent together, and equal ones once.
 */
export class Notices {
  /** Whether any gateway is behind a pooler. */
  usesTable = false;
  readonly #db: Database;
  readonly #self: () => string;
  readonly #sender = randomId(10);
  readonly #listeners = new Map<string, Set<(text: string) => void>>();
  readonly #unsent = new Set<string>();
  #sending: Promise<void> | null = null;

  constructor(db: Database, self: () => string) {
    this.#db = db;
    this.#self = self;
  }

  tell(topic: string, text: string): void {
    const payload = JSON.stringify([this.#sender, topic, text]);
    if (Buffer.byteLength(payload) > MAX_PAYLOAD_BYTES || this.#unsent.size >= MAX_UNSENT) return;
    this.#unsent.add(payload);
    this.#sending ??= this.#send();
  }

  hear(topic: string, listener: (text: string) => void): () => void {
    const listeners = this.#listeners.get(topic) ?? new Set();
    this.#listeners.set(topic, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  /** Anyone who can connect to the database can notify, so a payload may be anything. */
  receive(payload: string): void {
    const [sender, topic, text] = parse(payload);
    if (sender === this.#sender || typeof topic !== 'string' || typeof text !== 'string') return;
    for (const listener of [...(this.#listeners.get(topic) ?? [])]) listener(text);
  }

  /** In place of listening. It also clears what was left for gateways that are gone. */
  async fetch(db: Database): Promise<void> {
    const self = this.#self();
    const rows = await db
      .delete(notices)
      .where(sql`ctid = any(array(select ctid from ${notices}
        where gateway = ${self} or gateway not in (select id from ${gateways}) for update skip locked))`)
      .returning();
    for (const { gateway, payloads } of rows) {
      if (gateway === self) for (const payload of payloads) this.receive(payload);
    }
  }

  async flush(): Promise<void> {
    await this.#sending;
  }

  async #send(): Promise<void> {
    while (this.#unsent.size > 0) {
      const payloads = JSON.stringify([...this.#unsent]);
      this.#unsent.clear();
      const notify = sql`select pg_notify(${CHANNEL}, payload) from jsonb_array_elements_text(${payloads}::jsonb) payload`;
      const leave = sql`insert into ${notices}
        select id, ${payloads}::jsonb from ${gateways} where is_pooled and id <> ${this.#self()}`;
      await this.#db.execute(this.usesTable ? sql`with kept as (${leave}) ${notify}` : notify).catch(() => {});
    }
    this.#sending = null;
  }
}

function parse(payload: string): unknown[] {
  try {
    const value: unknown = payload && JSON.parse(payload);
    return Array.isArray(value) ? value : [];
  } catch {
    return [];
  }
}
