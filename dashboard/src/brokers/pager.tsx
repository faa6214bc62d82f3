import type { JSX } from 'preact';
import { setParams } from '../routes.ts';
import { count } from '../ui/format.ts';
import { Empty, UnreadNodes } from '../ui/states.tsx';

export interface Listing<Item> {
  totalCount: number;
  unreadNodes: string[];
  nodes: Item[];
}

/** From the address, where anything may stand. The first page is 1. */
export function pageNumberOf(text = ''): number {
  return /^[1-9]\d{0,6}$/.test(text) ? Number(text) : 1;
}

interface PagerProps {
  noun: string;
  /** The parameter of the address that holds the page's number. */
  param: string;
  page: number;
  size: number;
  total: number;
}

export function Pager({ noun, param, page, size, total }: PagerProps): JSX.Element | null {
  const last = Math.max(1, Math.ceil(total / size));
  if (last === 1 && page === 1) return null;
  // A button that became disabled would lose the focus.
  const turn = (title: string, to: number): JSX.Element => (
    <button
      type="button"
      aria-disabled={to === page}
      onClick={() => setParams({ [param]: to > 1 ? String(to) : undefined })}
    >
      {title}
    </button>
  );
  return (
    <nav class="row pager" aria-label={`Pages of ${noun}`}>
      <span class="muted grow" role="status">
        Page {count(page)} of {count(last)} · {count(total)} {noun}
      </span>
      {turn('First', 1)}
      {turn('Previous', Math.max(1, Math.min(page - 1, last)))}
      {turn('Next', Math.min(page + 1, last))}
      {turn('Last', last)}
    </nav>
  );
}

interface AbsenceProps {
  listing: Listing<unknown>;
  noun: string;
  search?: string;
}

/** Says what a listing may lack, or why it is empty. */
export function Absence({ listing: { nodes, totalCount, unreadNodes }, noun, search }: AbsenceProps): JSX.Element {
  return (
    <>
      <UnreadNodes nodes={unreadNodes} />
      {totalCount === 0 && unreadNodes.length === 0 && <Empty>No {search ? `${noun} match` : noun}.</Empty>}
      {totalCount > 0 && nodes.length === 0 && <Empty>The list ends before this page.</Empty>}
    </>
  );
}
