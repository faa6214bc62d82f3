import { boolean, customType, integer, text } from 'drizzle-orm/pg-core';
import type { Place } from '../../model/place.ts';
import type { Principal, Role } from '../../model/principal.ts';
import { inOrder, instant } from './columns.ts';

/** What a job's actor must keep for it to go on. It holds no secret. */
export interface Rights extends Pick<Principal, 'claimKeys'> {
  role: Role;
  places: Place[];
}

/** JSON that holds users' text, since jsonb refuses an escaped NUL. */
export const jsonText = customType<{ data: unknown; driverData: string }>({
  dataType: () => 'text',
  toDriver: (value) => JSON.stringify(value),
  fromDriver: (json) => JSON.parse(json),
});

/** Each kind of job has a table of these, and of its own data. */
export const jobColumns = <State extends string>() => ({
  id: text('id').primaryKey(),
  sequence: inOrder(),
  /** The one that it writes to. */
  broker: text('broker').notNull(),
  state: text('state').$type<State | 'RUNNING'>().notNull().default('RUNNING'),
  detail: text('detail'),
  startedAt: instant('started_at').notNull().defaultNow(),
  startedBy: text('started_by').notNull(),
  finishedAt: instant('finished_at'),
  /** Null for one that an older release started. */
  rights: jsonText('rights').$type<Rights>(),
  isCancelling: boolean('is_cancelling').notNull().default(false),
  /** Why its actor may not go on, as any gateway found at a reload. */
  refusal: text('refusal'),
  /** The one that runs it. Each takeover raises the epoch, and a write that names an older one does nothing. */
  gateway: text('gateway').notNull(),
  epoch: integer('epoch').notNull().default(0),
});
