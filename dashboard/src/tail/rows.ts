import { graphql } from '../generated/gql.ts';
import type { BatchFragment, GapLineFragment, MessageLineFragment } from '../generated/graphql.ts';
import { present, words } from '../ui/format.ts';

graphql(`
  fragment Batch on CaptureBatch { cursor previousCursor unsearched gaps { ...GapLine } messages { ...MessageLine } }
  fragment GapLine on Gap { cursor reason missed accuracy from to detail }
  fragment MessageLine on CapturedMessage {
    cursor capturedAt correlationId routingKey possibleDuplicate masked
    body { kind preview sizeBytes truncated withheld damaged }
  }
`);

export type Gap = GapLineFragment;

/** As much of a message as its line shows. The rest is read when it is opened. */
export interface MessageRow {
  kind: 'message';
  cursor: string;
  capturedAt: string;
  key: string;
  preview: string;
  sizeBytes: string;
  marks: string[];
}

/** A `hole` is a batch that did not start where the last one ended. */
export type Row = MessageRow | ({ kind: 'gap' } & Gap) | { kind: 'hole'; cursor: string };

export function rowOf(entry: MessageLineFragment | Gap): Row {
  return 'reason' in entry ? { kind: 'gap', ...entry } : messageRowOf(entry);
}

export function rowsOf(batch: BatchFragment, expectedCursor: string | undefined): Row[] {
  const rows = [...batch.gaps, ...batch.messages].map(rowOf);
  const { previousCursor } = batch;
  if (expectedCursor !== undefined && previousCursor !== expectedCursor)
    rows.unshift({ kind: 'hole', cursor: `hole ${previousCursor}` });
  return rows;
}

export function messageRowOf(message: MessageLineFragment): MessageRow {
  const { cursor, capturedAt, routingKey, correlationId, possibleDuplicate, masked, body } = message;
  const marks = present<string>(
    body.truncated && 'cut',
    masked && 'masked',
    body.withheld && 'withheld',
    body.damaged && 'damaged',
    possibleDuplicate && 'repeat?',
  );
  const preview = body.withheld ? '' : body.preview || `(${words(body.kind)})`;
  const key = routingKey || correlationId || '';
  return { kind: 'message', cursor, capturedAt, key, preview, sizeBytes: body.sizeBytes, marks };
}
