import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { FIELDS, useKeys } from './keys.ts';
import { Line } from './line.tsx';
import type { Row } from './rows.ts';

/** There tail.css gives a row two lines. */
const NARROW = matchMedia('(width < 760px)');
const SPARE_ROWS = 4;
/** Each step changes the address, which a browser allows only some ten times a second. */
const REPEAT_MS = 110;

export interface ListProps {
  rows: readonly Row[];
  /** The index to bring into view whenever the rows change; `Infinity` for the end. */
  anchor: number | undefined;
  /** An index, or -1. */
  selected: number;
  /** The cursor of a row that stands out. */
  marked?: string;
  onSelect(row: Row): void;
  /** The user has reached for a row, which must now stand still. */
  onHold?(): void;
  onToggle?(): void;
}

const within = (value: number, most: number): number => Math.max(0, Math.min(most, value));

/** Only the rows in view are in the document. */
export function RowList({ rows, anchor, selected, marked, onSelect, onHold, onToggle }: ListProps): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const [{ height, rowHeight }, setBox] = useState({ height: 0, rowHeight: 1 });
  const [, setScrolled] = useState(0);
  /** Where the list was last put or seen, and with which rows. */
  const place = useRef({ top: 0, isHeld: false, rows: [] as readonly Row[], steppedAt: 0 }).current;

  const isNew = anchor !== undefined && rows !== place.rows;
  if (isNew) {
    place.top = within(anchor * rowHeight - height / 2, rows.length * rowHeight - height);
    place.isHeld = false;
  }
  place.rows = rows;
  useLayoutEffect(() => {
    if (isNew) scrollTo(place.top);
  });

  useLayoutEffect(() => {
    function measure(): void {
      // Has the next render find the anchor again, unless the user has left it.
      if (!place.isHeld) place.rows = [];
      setBox({ height: list.current?.clientHeight ?? 0, rowHeight: NARROW.matches ? 46 : 28 });
    }
    measure();
    const observer = new ResizeObserver(measure);
    if (list.current) observer.observe(list.current);
    return () => observer.disconnect();
  }, []);

  function scrollTo(top: number): void {
    if (list.current) list.current.scrollTop = top;
  }

  function hold(): void {
    place.isHeld = true;
    onHold?.();
  }

  function onScroll({ currentTarget }: Event): void {
    const { scrollTop, scrollHeight, clientHeight } = currentTarget as HTMLElement;
    if (Math.abs(scrollTop - place.top) < 1) return;
    if (scrollTop < place.top && scrollHeight - scrollTop - clientHeight > 1) hold();
    place.top = scrollTop;
    setScrolled(scrollTop);
  }

  function select(row: Row): void {
    list.current?.focus({ preventScroll: true });
    hold();
    onSelect(row);
  }

  /** With nothing selected, a step down takes the first row in view, and a step up the last. */
  function move(step: number): void {
    const lastInView = Math.min(rows.length, Math.floor((place.top + height + 1) / rowHeight)) - 1;
    const from = selected >= 0 ? selected : step > 0 ? Math.ceil((place.top - 1) / rowHeight) - 1 : lastInView + 1;
    const next = within(from + step, rows.length - 1);
    select(rows[next] as Row);
    scrollTo(Math.min(next * rowHeight, Math.max(place.top, (next + 1) * rowHeight - height)));
  }

  useKeys((event, target) => {
    const isInList = list.current?.contains(target);
    // A field and an open message have their own use for the arrows.
    if (target.closest(`${FIELDS}, .details`) && !target.closest('.filter')) return;
    const page = Math.floor(height / rowHeight);
    const leaps = isInList && { PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
    const step = { ArrowUp: -1, ArrowDown: 1, ...leaps }[event.key];
    if (event.key === ' ' && onToggle && (isInList || target.matches('body, main'))) onToggle();
    else if (step === undefined || rows.length === 0) return;
    else if (!event.repeat || event.timeStamp - place.steppedAt > REPEAT_MS) {
      place.steppedAt = event.timeStamp;
      move(step);
    }
    event.preventDefault();
  });

  const first = Math.max(0, Math.floor(place.top / rowHeight) - SPARE_ROWS);
  const shown = height > 0 ? rows.slice(first, first + Math.ceil(height / rowHeight) + 2 * SPARE_ROWS) : [];
  return (
    <div
      ref={list}
      class="rows"
      role="listbox"
      aria-label="Messages"
      aria-activedescendant={selected >= first && selected < first + shown.length ? `row-${selected}` : undefined}
      tabIndex={0}
      onScroll={onScroll}
    >
      <div style={{ height: `${rows.length * rowHeight}px`, paddingTop: `${first * rowHeight}px` }}>
        {shown.map((row, offset) => (
          <div
            key={offset}
            id={`row-${first + offset}`}
            class={row.kind === 'message' ? 'line' : 'line gap'}
            style={{ height: `${rowHeight}px` }}
            role="option"
            tabIndex={-1}
            aria-selected={first + offset === selected}
            aria-current={row.cursor === marked || undefined}
            aria-posinset={first + offset + 1}
            aria-setsize={rows.length}
            // Not on click: in a busy stream the row has moved on by then.
            onMouseDown={(event) => {
              event.preventDefault();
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
