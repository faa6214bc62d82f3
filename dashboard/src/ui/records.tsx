import type { ComponentChildren, JSX } from 'preact';
import { hrefOf, type Route } from '../routes.ts';
import { count } from './format.ts';
import './records.css';

/** `wide` takes the room that the others leave. `buttons` shows no title. */
export type Column<Row> = [title: string, cell: (row: Row) => ComponentChildren, kind?: 'number' | 'wide' | 'buttons'];

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  columns: Column<Row>[];
}

/** A table whose rows become blocks on a narrow screen, so that no column has to be left out. */
export function Records<Row extends object>({ label, rows, columns }: Props<Row>): JSX.Element | null {
  if (rows.length === 0) return null;
  return (
    <table class="table records" aria-label={label}>
      <thead>
        <tr>
          {columns.map(([title, , kind]) => (
            <th key={title} class={kind}>
              <span class={kind === 'buttons' ? 'unseen' : undefined}>{title}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={'id' in row ? row.id : index}>
            {columns.map(([title, cell, kind]) => (
              <td key={title} class={kind} data-title={title}>
                <div>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export interface Listing {
  totalCount: number;
  nodes: unknown[];
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
}

interface PagerProps {
  route: Route;
  /** The parameter that holds the cursor. */
  param?: string;
  /** Without it, as when the cursor was refused, only the way back is offered. */
  listing: Listing | null | undefined;
}

/** The API pages these lists one way, and the browser's Back goes the other. */
export function RecordPages({ route, param = 'after', listing }: PagerProps): JSX.Element | null {
  const next = listing?.pageInfo.hasNextPage && listing.pageInfo.endCursor;
  if (!next && !route[param]) return null;
  return (
    <p class="row">
      <span class="muted grow">{listing && `${count(listing.nodes.length)} of ${count(listing.totalCount)}`}</span>
      {route[param] && <a href={hrefOf({ ...route, [param]: undefined })}>First page</a>}
      {next && <a href={hrefOf({ ...route, [param]: next })}>Next page</a>}
    </p>
  );
}

/** Names with their values. One without a value is left out. */
export function FactList({ facts }: { facts: [name: string, value: ComponentChildren][] }): JSX.Element {
  return (
    <dl class="fact-list">
      {facts.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
