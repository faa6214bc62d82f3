import { eq } from 'drizzle-orm';
import { givenUp } from '../../model/peers.ts';
import type { Resource, Status } from '../../model/resource.ts';
import type { Engine } from '../engines/engine.ts';
import { gateways } from '../tables.ts';
import { ResourceRecords } from './resources.ts';

/** The ownership records, for a gateway that may have been given up while it holds a lock. Then each of its writes is refused. */
export class FencedResources extends ResourceRecords {
  readonly #engine: Engine;
  readonly #gatewayOn: (broker: string) => string;

  /** `gatewayOn` gives the id under which this gateway took the broker's lock. */
  constructor(engine: Engine, gatewayOn: (broker: string) => string, outage: () => string | null) {
    super(engine, outage);
    this.#engine = engine;
    this.#gatewayOn = gatewayOn;
  }

  override create(resource: Resource): Promise<void> {
    return this.#fenced(resource, (records) => records.create(resource));
  }

  override replace(resource: Resource): Promise<void> {
    return this.#fenced(resource, (records) => records.replace(resource));
  }

  override saveStatus(resource: Resource, status: Status): Promise<void> {
    return this.#fenced(resource, (records) => records.saveStatus(resource, status));
  }

  override forget(resource: Resource): Promise<void> {
    return this.#fenced(resource, (records) => records.forget(resource));
  }

  /** The lock keeps the gateway's row, and so its lock, until the write has committed. */
  #fenced({ broker }: Resource, write: (records: ResourceRecords) => Promise<void>): Promise<void> {
    const id = this.#gatewayOn(broker);
    return this.#engine.transaction(async (transaction) => {
      const { db } = transaction;
      const [own] = await db.select({ id: gateways.id }).from(gateways).where(eq(gateways.id, id)).for('key share');
      if (!own) throw givenUp();
      await write(new ResourceRecords({ ...this.#engine, db, transaction: (work) => work(transaction) }));
    });
  }
}
