import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { MessageFilter } from '../generated/graphql.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { count, plural, present } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { Details } from './details.tsx';
import { FilterForm } from './filter.tsx';
import { RowList } from './row-list.tsx';
import type { Row } from './rows.ts';
import { MAX_ROWS, Tail, type TailView } from './tail.ts';

const TONES: Record<TailView['state'], Tone> = {
  connecting: 'plain',
  live: 'good',
  reconnecting: 'warn',
  paused: 'warn',
  ended: 'plain',
  failed: 'bad',
};

/** `runsAs` is the tap's generation, or null while it is stopped. */
export function LiveTail({ tap, runsAs }: { tap: string; runsAs: number | null }): JSX.Element {
  const [filter, setFilter] = useState<MessageFilter>();
  const [selected, setSelected] = useState<Row>();
  const [, setPublished] = useState<TailView>();
  const [skips, setSkips] = useState(0);
  const panes = useRef<HTMLDivElement>(null);
  const tail = useMemo(() => new Tail(tap, filter), [tap, filter, skips]);
  const { view } = tail;
  const isRunning = ['connecting', 'live', 'reconnecting'].includes(view.state);

  useLayoutEffect(() => {
    setSelected(undefined);
    tail.onChange = () => setPublished(tail.view);
    tail.resume();
    return () => tail.pause();
  }, [tail]);

  useLayoutEffect(() => {
    if (runsAs !== null && tail.view.state === 'ended') tail.resume();
  }, [runsAs]);

  const toggle = (): void => (isRunning ? tail.pause() : tail.resume());

  function closeDetails(): void {
    setSelected(undefined);
    panes.current?.querySelector<HTMLElement>('[role=listbox]')?.focus();
  }

  return (
    <section
      class="card tail"
      aria-label="Live tail"
      onKeyDown={({ key }) => key === 'Escape' && selected && closeDetails()}
    >
      <header class="row">
        <button type="button" class="toggle" onClick={toggle}>
          {isRunning ? 'Pause' : 'Resume'}
        </button>
        <button type="button" title="Start the list again from the newest 100" onClick={() => setSkips(skips + 1)}>
          Newest
        </button>
        <span role="status" aria-label="Stream">
          <Badge tone={TONES[view.state]}>{view.state}</Badge>
        </span>
        <span class="muted grow received">{count(view.received)} received</span>
        <FilterForm onFilter={setFilter} />
      </header>
      {view.problem && (
        <Notice tone={isRunning ? 'warn' : 'bad'}>
          {view.problem.message} {isRunning && 'The tail will go on from where it stopped.'}
        </Notice>
      )}
      <div ref={panes} class="panes">
        <RowList
          rows={view.rows}
          follows={view.state !== 'paused'}
          selected={selected}
          ifEmpty={emptinessOf(view, filter !== undefined)}
          onSelect={setSelected}
          onHold={() => tail.pause()}
          onToggle={toggle}
        />
        {selected && <Details tap={tap} filter={filter} row={selected} onClose={closeDetails} />}
      </div>
      <footer class="row muted">
        <span class="grow">{caveatsOf(view).join(' ')}</span>
        <span class="optional">
          <kbd>↑</kbd> <kbd>↓</kbd> open · <kbd>Space</kbd> pause · <kbd>/</kbd> filter
        </span>
      </footer>
    </section>
  );
}

function emptinessOf({ state, cursor, hasEarlier }: TailView, isFiltered: boolean): string {
  if (cursor === undefined) return state === 'connecting' ? 'Loading…' : 'The messages have not been read.';
  const none = isFiltered ? `No ${hasEarlier ? 'recent ' : ''}message matches.` : 'No messages to show.';
  return state === 'live' ? `${none} New ones appear here.` : none;
}

/** All that the list does not show, and why. */
function caveatsOf({ state, dropped, unsearched, hasEarlier }: TailView): string[] {
  const lost = present(plural(dropped.messages, 'message'), dropped.gaps > 0 && plural(dropped.gaps, 'gap'));
  const hasDropped = dropped.messages + dropped.gaps > 0;
  return present(
    state === 'paused' && 'Resume goes on from here.',
    state === 'ended' && 'The tap was removed, and the stream has ended.',
    hasDropped && `This page keeps ${count(MAX_ROWS)} rows, and dropped the oldest: ${lost.join(' and ')}.`,
    hasEarlier && !hasDropped && 'Earlier messages are stored, and not shown.',
    unsearched > 0 && `The filter could not search ${plural(unsearched, 'cut, withheld or compressed message')}.`,
  );
}
