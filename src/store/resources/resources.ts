import { and, asc, eq, gt, type SQL, sql } from 'drizzle-orm';
import { Failure } from '../../model/failure.ts';
import { givenUp } from '../../model/peers.ts';
import type { Declared, Resource, Status, Tap } from '../../model/resource.ts';
import type { Database, Engine } from '../engines/engine.ts';
import { isUniqueViolation } from '../engines/errors.ts';
import { prepared } from '../engines/prepared.ts';
import { gateways, logs, resources } from '../tables.ts';
import { inList, matches, storable } from '../text.ts';

export interface TapQuery {
  broker?: string | undefined;
  afterName?: string | undefined;
  limit: number;
}

export interface OwnedFilter {
  broker?: string | null | undefined;
  kind?: Resource['kind'] | null | undefined;
  name?: string | null | undefined;
  ready?: boolean | null | undefined;
  repairedSince?: Date | null | undefined;
}

/** A broker's words end up in a status. */
function storableStatus(status: Status): Status {
  const clean = (_key: string, value: unknown): unknown => (typeof value === 'string' ? storable(value) : value);
  return JSON.parse(JSON.stringify(status, clean));
}

const isTap = eq(resources.kind, 'TAP');

const withIds = prepared((db) =>
  db
    .select()
    .from(resources)
    .where(inList(resources.id, sql.placeholder('ids')))
    .orderBy(asc(resources.name)),
);
const tapNamed = prepared((db) =>
  db
    .select()
    .from(resources)
    .where(and(isTap, eq(resources.name, sql.placeholder('name')))),
);

/** A stopped tap has nothing on its broker. */
function ownedWhere({ broker, kind, name, ready, repairedSince }: OwnedFilter): SQL | undefined {
  const repairedAt = sql`(${resources.status} -> 'lastRepair' ->> 'at')::timestamptz`;
  return and(
    sql`${resources.status} ->> 'state' <> 'STOPPED'`,
    matches(resources.broker, broker),
    matches(resources.kind, kind),
    matches(resources.name, name),
    ready === null || ready === undefined ? undefined : sql`(${resources.status} ->> 'state' = 'READY') = ${ready}`,
    repairedSince ? sql`${repairedAt} >= ${repairedSince.toISOString()}::timestamptz` : undefined,
  );
}

/** A store that takes no writes cannot record that capture has stopped, so that is added on reading. */
function during(outage: string, resource: Resource): Resource {
  if (resource.kind !== 'TAP') return resource;
  const degraded = <Part extends Pick<Status, 'state' | 'detail'>>(part: Part): Part =>
    part.state === 'READY' ? { ...part, state: 'DEGRADED', detail: `Nothing is captured. ${outage}` } : part;
  return { ...resource, status: { ...degraded(resource.status), nodes: resource.status.nodes.map(degraded) } };
}

/** The ownership records. */
export class ResourceRecords {
  /** Why nothing can be written to the store; null while it can. */
  readonly outage: () => string | null;
  readonly #engine: Engine;
  readonly #gatewayOn: ((broker: string) => string) | undefined;

  /** `gatewayOn` gives the id under which this gateway took a broker's lock. Writes are refused once that is given up. */
  constructor(engine: Engine, outage: () => string | null, gatewayOn?: (broker: string) => string) {
    this.#gatewayOn = gatewayOn;
    this.#engine = engine;
    this.outage = outage;
  }

  all(): Promise<Resource[]> {
    return this.#select(undefined);
  }

  onBroker(broker: string): Promise<Resource[]> {
    return this.#select(matches(resources.broker, broker));
  }

  async withIds(ids: readonly string[]): Promise<Resource[]> {
    return this.#shown(await withIds(this.#engine.db).execute({ ids: JSON.stringify(ids) }));
  }

  async tap(name: string): Promise<Tap | null> {
    const [tap] = this.#shown(await tapNamed(this.#engine.db).execute({ name: storable(name) }));
    return (tap as Tap | undefined) ?? null;
  }

  async routing<Kind extends Declared['kind']>(
    broker: string,
    kind: Kind,
    name: string,
  ): Promise<(Declared & { kind: Kind }) | null> {
    const [record] = await this.#select(ownedWhere({ broker, kind, name }));
    return (record as (Declared & { kind: Kind }) | undefined) ?? null;
  }

  /** In the order of broker, kind and name; `after` has those three. */
  async owned(filter: OwnedFilter, after: readonly string[] | undefined, limit: number): Promise<Resource[]> {
    const { broker, kind, name } = resources;
    const [afterBroker = '', afterKind = '', ...afterName] = after ?? [];
    const follows =
      after && sql`(${broker}, ${kind}, ${name}) > (${afterBroker}, ${afterKind}, ${afterName.join('\n')})`;
    const query = this.#engine.db
      .select()
      .from(resources)
      .where(and(ownedWhere(filter), follows));
    return this.#shown(await query.orderBy(broker, kind, name).limit(limit));
  }

  async countOwned(filter: OwnedFilter): Promise<number> {
    return this.#engine.db.$count(resources, ownedWhere(filter));
  }

  /** In the order of their names. */
  taps({ broker, afterName, limit }: TapQuery): Promise<Tap[]> {
    const after = afterName === undefined ? undefined : gt(resources.name, afterName);
    return this.#select(and(isTap, matches(resources.broker, broker), after), limit) as Promise<Tap[]>;
  }

  async countTaps(broker: string | undefined): Promise<number> {
    return this.#engine.db.$count(resources, and(isTap, matches(resources.broker, broker)));
  }

  /** A tap gets its log in the same transaction. */
  async create(resource: Resource): Promise<void> {
    try {
      await this.#write(resource, async (db) => {
        await db.insert(resources).values({ ...resource, status: storableStatus(resource.status) });
        if (resource.kind === 'TAP') await db.insert(logs).values({ tapId: resource.id });
      });
    } catch (error) {
      if (!isUniqueViolation(error)) throw error;
      throw new Failure('CONFLICT', `The name ${JSON.stringify(resource.name)} was taken just now. Try again.`, {
        field: 'name',
      });
    }
  }

  replace(resource: Resource): Promise<void> {
    const row = { ...resource, status: storableStatus(resource.status), forks: undefined };
    return this.#write(resource, (db) => db.update(resources).set(row).where(eq(resources.id, resource.id)));
  }

  /** Does nothing if the intent that the status describes has changed meanwhile. */
  saveStatus(resource: Resource, status: Status): Promise<void> {
    const { id, generation, intent } = resource;
    const isSame = and(eq(resources.id, id), eq(resources.generation, generation), eq(resources.intent, intent));
    const change = { status: storableStatus(status) };
    return this.#write(resource, (db) => db.update(resources).set(change).where(isSame));
  }

  /** Frees the name. Retention deletes a tap's entries afterwards. */
  forget(resource: Resource): Promise<void> {
    return this.#write(resource, (db) => db.delete(resources).where(eq(resources.id, resource.id)));
  }

  /** Locking the gateway's row keeps that, and so its lock on the broker, until the write has committed. */
  async #write({ broker }: Resource, write: (db: Database) => PromiseLike<unknown>): Promise<void> {
    const id = this.#gatewayOn?.(broker);
    await this.#engine.transaction(async ({ db }) => {
      if (id !== undefined) {
        const [own] = await db.select({ id: gateways.id }).from(gateways).where(eq(gateways.id, id)).for('key share');
        if (!own) throw givenUp();
      }
      await write(db);
    });
  }

  async #select(where: SQL | undefined, limit?: number): Promise<Resource[]> {
    const query = this.#engine.db.select().from(resources).where(where).orderBy(asc(resources.name));
    return this.#shown(await (limit === undefined ? query : query.limit(limit)));
  }

  #shown(rows: (typeof resources.$inferSelect)[]): Resource[] {
    const outage = this.outage();
    return (rows as Resource[]).map((resource) => (outage ? during(outage, resource) : resource));
  }
}
