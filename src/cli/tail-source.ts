import type { ErrorCode } from '../model/failure.ts';
import { type GatewayClient, type Page, Refusal } from './client.ts';
import { subscribe } from './subscribe.ts';
import { BATCH_FIELDS, type BatchRow, CAPTURED_FIELDS, GAP_FIELDS, type MessageRow } from './tail-format.ts';

export interface Selection {
  tap: string;
  start: 'NOW' | 'OLDEST';
  filter: object | undefined;
}

/** Where `tail` reads, and who keeps its place. */
export interface Source {
  /** It ends by itself. */
  isFinite?: true;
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

const NEWEST = 'query ($tap: String!) { tap(name: $tap) { messages(last: 1) { nodes { capturedAt } } } }';

const STORED = `query ($tap: String!, $filter: MessageFilter, $after: String) {
  tap(name: $tap) {
    messages(first: 500, filter: $filter, after: $after) {
      nodes { ${CAPTURED_FIELDS} } gaps { ${GAP_FIELDS} } unsearched pageInfo { hasNextPage endCursor }
    }
  }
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

/** What the tap has stored when it is first opened. */
export function storedSource(gateway: GatewayClient, { tap, filter }: Selection, first: string | undefined): Source {
  let after = first;
  let capturedBefore: Date | undefined;
  async function pageOf(
    query: string,
    variables: object,
  ): Promise<Page<MessageRow> & Pick<BatchRow, 'gaps' | 'unsearched'>> {
    const found = await gateway.request<{ tap: { messages: never } | null }>(query, { tap, ...variables });
    if (found.tap) return found.tap.messages;
    throw new Refusal('NOT_FOUND', `No tap is named ${JSON.stringify(tap)}.`, 'name');
  }
  return {
    isFinite: true,
    async *open(signal) {
      // By the gateway's clock.
      capturedBefore ??= await pageOf(NEWEST, {}).then(
        ({ nodes: [last] }) => last && new Date(Date.parse(last.capturedAt) + 1),
      );
      for (let hasMore = true; hasMore && !signal.aborted; ) {
        const { nodes, gaps, unsearched, pageInfo } = await pageOf(STORED, {
          filter: { ...filter, capturedBefore },
          after,
        });
        hasMore = pageInfo.hasNextPage;
        yield { batch: { messages: nodes, gaps, unsearched, cursor: pageInfo.endCursor ?? after ?? '' } };
      }
    },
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
