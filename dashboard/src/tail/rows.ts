import { graphql } from '../generated/gql.ts';
import type { BatchFragment, MarksFragment } from '../generated/graphql.ts';
import { plural, present, words } from '../ui/format.ts';

graphql(`
  fragment Batch on CaptureBatch {
    cursor previousCursor unsearched
    gaps { cursor reason missed accuracy from to detail }
    messages { cursor capturedAt correlationId routingKey ...Marks body { kind text sizeBytes } }
  }
  fragment Marks on CapturedMessage { possibleDuplicate masked body { truncated withheld damaged } }
`);

const PREVIEW_LENGTH = 240;

export type Gap = BatchFragment['gaps'][number];

/** As much of a message as its line shows. The rest is read when it is opened. */
export interface MessageRow {
  kind: 'message';
  cursor: string;
  /** The place before it, from which it can be read again. */
  after: string;
  capturedAt: string;
  key: string;
  preview: string;
  sizeBytes: string;
  marks: string[];
}

/** A `hole` is a batch that did not start where the last one ended. */
export type Row = MessageRow | ({ kind: 'gap' } & Gap) | { kind: 'hole'; cursor: string };

export function rowsOf(batch: BatchFragment, expectedCursor: string | undefined): Row[] {
  const rows: Row[] = batch.gaps.map((gap) => ({ kind: 'gap', ...gap }));
  let after = batch.previousCursor;
  if (expectedCursor !== undefined && after !== expectedCursor) rows.unshift({ kind: 'hole', cursor: `hole ${after}` });
  for (const message of batch.messages) {
    const { cursor, capturedAt, routingKey, correlationId, body } = message;
    const key = excerpt(routingKey || correlationId || '');
    const preview = body.withheld ? '' : body.text ? excerpt(body.text) : `(${words(body.kind)})`;
    const { sizeBytes } = body;
    rows.push({ kind: 'message', cursor, after, capturedAt, key, preview, sizeBytes, marks: marksOf(message) });
    after = cursor;
  }
  return rows;
}

/** A slice would keep the whole text in memory, so it is copied. */
function excerpt(text: string): string {
  return text.length > PREVIEW_LENGTH ? JSON.parse(JSON.stringify(`${text.slice(0, PREVIEW_LENGTH)}…`)) : text;
}

function marksOf({ possibleDuplicate, masked, body }: MarksFragment): string[] {
  return present(
    body.truncated && 'cut',
    masked && 'masked',
    body.withheld && 'withheld',
    body.damaged && 'damaged',
    possibleDuplicate && 'repeat?',
  );
}

export function missedIn({ missed, accuracy }: Gap): string {
  if (missed == null) return 'an unknown number of messages may be missing';
  const bound = { EXACT: '', AT_MOST: 'at most ', ESTIMATE: 'about ', UNKNOWN: '' }[accuracy];
  return `${bound}${plural(missed, 'message')} missing`;
}
