import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Entry } from '../message/entry.tsx';
import { GapFacts } from '../message/facts.tsx';
import { setParams } from '../routes.ts';
import { Notice } from '../ui/states.tsx';
import { FIELDS, useKeys } from './keys.ts';
import { type ListProps, RowList } from './row-list.tsx';

interface Props extends Omit<ListProps, 'selected' | 'onSelect'> {
  tap: string;
  /** The address's `open`: a cursor, which need not be among the rows. */
  open: string | undefined;
  ifEmpty: string;
}

/** A list of messages and gaps, and beside it the one that is open. */
export function Panes({ tap, open, ifEmpty, ...list }: Props): JSX.Element {
  const panes = useRef<HTMLDivElement>(null);
  const details = useRef<HTMLElement>(null);
  const selected = open === undefined ? -1 : list.rows.findIndex(({ cursor }) => cursor === open);
  const row = list.rows[selected];
  const title = row && row.kind !== 'message' ? 'Gap' : 'Message';

  // On a narrow screen it lies below the list.
  useEffect(() => details.current?.scrollIntoView({ block: 'nearest' }), [open]);

  function close(): void {
    setParams({ open: undefined });
    panes.current?.querySelector<HTMLElement>('[role=listbox]')?.focus();
  }
  useKeys(({ key }, target) => key === 'Escape' && open && !target.closest(FIELDS) && close());

  return (
    <div ref={panes} class="panes">
      <div class="list">
        <RowList
          {...list}
          selected={selected}
          // Back closes the message, and does not walk through each that was looked at.
          onSelect={({ cursor }) => setParams({ open: cursor }, { replace: Boolean(open) })}
        />
        {list.rows.length === 0 && <p class="empty">{ifEmpty}</p>}
      </div>
      {open && (
        <section ref={details} class="details stack" aria-label={title}>
          <header class="row">
            <h2 class="grow">{title}</h2>
            <button type="button" onClick={close}>
              Close
            </button>
          </header>
          {title === 'Message' && <Entry tap={tap} cursor={open} />}
          {row?.kind === 'gap' && <GapFacts gap={row} />}
          {row?.kind === 'hole' && (
            <Notice tone="warn">The gateway went on from another place than the page asked for.</Notice>
          )}
        </section>
      )}
    </div>
  );
}
