import { sql } from 'drizzle-orm';
import { boolean, jsonb, primaryKey, text, uniqueIndex } from 'drizzle-orm/pg-core';
import { instant, tapline } from './columns.ts';
import { resources } from './resources.ts';

/** A gateway counts as alive for as long as it has a row. Whatever it holds goes with the row. */
export const gateways = tapline.table('gateways', {
  id: text('id').primaryKey(),
  hostName: text('host_name').notNull(),
  /** The `application_name` of its connections. */
  session: text('session').notNull(),
  startedAt: instant('started_at').notNull().defaultNow(),
  /** From then on, another gateway may delete the row. */
  expiresAt: instant('expires_at').notNull(),
  /** The brokers in its configuration, and those of them that it could not use at its last try. */
  brokers: jsonb('brokers').$type<string[]>().notNull(),
  unreached: jsonb('unreached').$type<string[]>().notNull(),
  /** It cannot listen, so it fetches its notices from their table. */
  isPooled: boolean('is_pooled').notNull().default(false),
});

/** Notices on their way to a gateway behind a pooler. A migration makes it unlogged, since any may be lost. */
export const notices = tapline.table('notices', {
  gateway: text('gateway').notNull(),
  payloads: jsonb('payloads').$type<string[]>().notNull(),
});

const ofGateway = () =>
  text('gateway')
    .notNull()
    .references(() => gateways.id, { onDelete: 'cascade' });

/** Which gateway captures and reconciles each tap. */
export const leases = tapline.table('leases', {
  tapId: text('tap_id')
    .primaryKey()
    .references(() => resources.id, { onDelete: 'cascade' }),
  gateway: ofGateway(),
  /** Another gateway asks the holder to let go. */
  isWanted: boolean('is_wanted').notNull().default(false),
});

/** For each broker, the gateway that is working on it and those that wait to. */
export const locks = tapline.table(
  'locks',
  {
    broker: text('broker').notNull(),
    gateway: ofGateway(),
    askedAt: instant('asked_at').notNull().defaultNow(),
    isHeld: boolean('is_held').notNull().default(false),
  },
  (table) => [
    primaryKey({ columns: [table.broker, table.gateway] }),
    uniqueIndex('locks_one_holder').on(table.broker).where(sql`${table.isHeld}`),
  ],
);
