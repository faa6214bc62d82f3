import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Badge } from '../ui/badge.tsx';
import { dateTime, size, words } from '../ui/format.ts';
import { missedIn, type Row } from './rows.ts';

const ROW_HEIGHT = 28;
const SPARE_ROWS = 4;

interface Props {
  rows: readonly Row[];
  /** Whether to stay at the newest row as rows arrive. */
  follows: boolean;
  selected?: Row;
  ifEmpty: string;
  onSelect(row: Row | undefined): void;
  /** The user has reached for a row, which must now stand still. */
  onHold(): void;
  onToggle(): void;
}

/** Only the rows in view are in the document. */
export function RowList({ rows, follows, selected, ifEmpty, onSelect, onHold, onToggle }: Props): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const [height, setHeight] = useState(0);
  const [, setScrolled] = useState(0);
  /** Where the list was last put or seen, and with which rows. */
  const place = useRef({ top: 0, isHeld: false, rows: [] as readonly Row[] }).current;

  const isNew = follows && rows !== place.rows;
  if (isNew) Object.assign(place, { top: Math.max(0, rows.length * ROW_HEIGHT - height), isHeld: false });
  place.rows = rows;
  useLayoutEffect(() => {
    if (isNew) scrollTo(place.top);
  });

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      // Has the next render find the end again, unless the user has left it.
      if (!place.isHeld) place.rows = [];
      setHeight(list.current?.clientHeight ?? 0);
    });
    if (list.current) observer.observe(list.current);
    return () => observer.disconnect();
  }, []);

  function scrollTo(top: number): void {
    if (list.current) list.current.scrollTop = top;
  }

  function hold(): void {
    place.isHeld = true;
    onHold();
  }

  function onScroll({ currentTarget }: Event): void {
    const { scrollTop, scrollHeight, clientHeight } = currentTarget as HTMLElement;
    if (Math.abs(scrollTop - place.top) < 1) return;
    if (scrollTop < place.top && scrollHeight - scrollTop - clientHeight > 1) hold();
    place.top = scrollTop;
    setScrolled(scrollTop);
  }

  function select(row: Row | undefined): void {
    hold();
    onSelect(row);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const at = selected ? rows.indexOf(selected) : -1;
    const page = Math.floor(height / ROW_HEIGHT);
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (event.key === ' ') onToggle();
    else if (step === undefined || rows.length === 0) return;
    else {
      const next = Math.max(0, Math.min(rows.length - 1, (at < 0 ? rows.length : at) + step));
      select(rows[next]);
      scrollTo(Math.min(next * ROW_HEIGHT, Math.max(place.top, (next + 1) * ROW_HEIGHT - height)));
    }
    event.preventDefault();
  }

  const first = Math.max(0, Math.floor(place.top / ROW_HEIGHT) - SPARE_ROWS);
  const shown = rows.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS);
  return (
    <div
      ref={list}
      class="rows"
      role="listbox"
      aria-label="Messages"
      aria-activedescendant={selected && shown.includes(selected) ? `row-${rows.indexOf(selected)}` : undefined}
      tabIndex={0}
      onScroll={onScroll}
      onKeyDown={onKeyDown}
    >
      {rows.length === 0 && <p class="empty">{ifEmpty}</p>}
      <div style={{ height: `${rows.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
        {shown.map((row, offset) => (
          <div
            key={offset}
            id={`row-${first + offset}`}
            class={row.kind === 'message' ? 'line' : 'line gap'}
            style={{ height: `${ROW_HEIGHT}px` }}
            role="option"
            tabIndex={-1}
            aria-selected={row === selected}
            aria-posinset={first + offset + 1}
            aria-setsize={rows.length}
            // Not on click: in a busy stream the row has moved on by then.
            onMouseDown={(event) => {
              event.preventDefault();
              list.current?.focus();
              select(row);
            }}
          >
            <Line row={row} />
          </div>
        ))}
      </div>
    </div>
  );
}

function Line({ row }: { row: Row }): JSX.Element {
  if (row.kind === 'hole') return <span class="text">Hole: messages may be missing here.</span>;
  if (row.kind === 'gap') {
    return (
      <>
        <time>{dateTime(row.to, true)}</time>
        <span class="text">
          <strong>Gap: {missedIn(row)}</strong> ({words(row.reason)}). {row.detail}
        </span>
      </>
    );
  }
  return (
    <>
      <time>{dateTime(row.capturedAt, true)}</time>
      {row.key && <span class="key">{row.key}</span>}
      {row.marks.map((mark) => (
        <Badge key={mark} tone="warn">
          {mark}
        </Badge>
      ))}
      <span class="text">{row.preview}</span>
      <span class="size optional">{size(row.sizeBytes)}</span>
    </>
  );
}
