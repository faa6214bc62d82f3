import type { ErrorCode } from '../model/failure.ts';
import { type GatewayClient, Refusal } from './client.ts';
import { subscribe } from './subscribe.ts';
import { BATCH_FIELDS, type BatchRow } from './tail-format.ts';

export interface Selection {
  tap: string;
  start: 'NOW' | 'OLDEST';
  filter: object | undefined;
}

/** Where `tail` reads, and who keeps its place. */
export interface Source {
  /** The batches that follow what is `done`. */
  open(signal: AbortSignal): AsyncGenerator<{ batch: BatchRow }, void>;
  /** Notes that all up to this cursor has been written out. */
  done(cursor: string): void;
  /** Has the gateway store that place, where it is the one to keep it. */
  save(): Promise<void>;
}

const CAPTURED = `subscription ($tap: String!, $start: StreamStart, $filter: MessageFilter, $after: String) {
  batch: capturedMessages(tap: $tap, start: $start, filter: $filter, after: $after) { ${BATCH_FIELDS} }
}`;

const DURABLE = `subscription ($tap: String!, $start: StreamStart, $filter: MessageFilter, $name: String!) {
  batch: durableMessages(tap: $tap, start: $start, filter: $filter, name: $name, acknowledgement: MANUAL) { ${BATCH_FIELDS} }
}`;

const ACKNOWLEDGE = `mutation ($input: AcknowledgeInput!) {
  acknowledge(input: $input) { ... on Failure { code message field } }
}`;

const KEPT = 'query ($tap: String!, $name: String!) { durableSubscription(tap: $tap, name: $name) { id } }';

interface Acknowledged {
  acknowledge: { code?: ErrorCode; message: string; field: string | null };
}

export function cursorSource(gateway: GatewayClient, selection: Selection, first: string | undefined): Source {
  let after = first;
  return {
    open: (signal) => subscribe(gateway, CAPTURED, { ...selection, after }, signal),
    done(cursor) {
      after = cursor;
    },
    save: async () => undefined,
  };
}

export function durableSource(gateway: GatewayClient, selection: Selection, name: string): Source {
  let written: string | undefined;
  let saved: string | undefined;
  let wasRead = false;

  /** Over HTTP: on the socket, the answer would wait behind batches that are not being read. */
  async function acknowledge(): Promise<void> {
    const input = { tap: selection.tap, name, through: written };
    const { code, message, field } = (await gateway.request<Acknowledged>(ACKNOWLEDGE, { input })).acknowledge;
    if (code) throw new Refusal(code, message, field);
    saved = input.through;
  }

  /** Subscribing would make a removed subscription anew, and hide what was missed. */
  async function requireKept(): Promise<void> {
    const { durableSubscription } = await gateway.request<{ durableSubscription: unknown }>(KEPT, {
      tap: selection.tap,
      name,
    });
    if (!durableSubscription)
      throw new Refusal('NOT_FOUND', `The durable subscription ${JSON.stringify(name)} is gone.`, 'name');
  }

  return {
    async *open(signal) {
      // What is saved is not said again, which would undo a seek.
      if (written !== saved) await acknowledge();
      else if (wasRead) await requireKept();
      // After a seek the same cursors come again, and have to be saved again.
      written = saved = undefined;
      yield* subscribe<{ batch: BatchRow }>(gateway, DURABLE, { ...selection, name }, signal);
    },
    done(cursor) {
      written = cursor;
      wasRead = true;
    },
    async save() {
      if (written !== saved) await acknowledge();
    },
  };
}
