import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { Badge, type Tone } from '../ui/badge.tsx';
import { count, plural, present } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Notice } from '../ui/states.tsx';
import { FilterBox, Meaning } from './filter.tsx';
import { missedIn } from './missed.ts';
import { Panes } from './panes.tsx';
import { parseQuery } from './query.ts';
import { MAX_ROWS, Tail, type TailView } from './tail.ts';

const TONES: Record<TailView['state'], Tone> = {
  connecting: 'plain',
  live: 'good',
  reconnecting: 'warn',
  paused: 'warn',
  ended: 'plain',
  failed: 'bad',
};

interface Props {
  tap: string;
  /** The tap's generation, or null while it is stopped. */
  runsAs: number | null;
  /** The filter as it was typed. */
  q: string;
  open: string | undefined;
}

export function LiveTail({ tap, runsAs, q, open }: Props): JSX.Element {
  const query = useMemo(() => parseQuery(q), [q]);
  const [, setPublished] = useState<TailView>();
  const [skips, setSkips] = useState(0);
  const tail = useMemo(() => new Tail(tap, query?.filter), [tap, query, skips]);
  const { view } = tail;
  const isRunning = ['connecting', 'live', 'reconnecting'].includes(view.state);

  useLayoutEffect(() => {
    tail.onChange = () => setPublished(tail.view);
    tail.resume();
    return () => tail.pause();
  }, [tail]);

  useLayoutEffect(() => {
    if (runsAs !== null && tail.view.state === 'ended') tail.resume();
  }, [runsAs]);

  const toggle = (): void => (isRunning ? tail.pause() : tail.resume());

  return (
    <section class="card tail" aria-label="Live tail">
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
        <FilterBox label="Filter" text={q} resets={{ open: '' }} />
        <Meaning query={query} />
      </header>
      {view.problem && (
        <Notice tone={isRunning ? 'warn' : 'bad'}>
          <Prose text={view.problem.message} /> {isRunning && 'The tail will go on from where it stopped.'}
        </Notice>
      )}
      <Panes
        tap={tap}
        rows={view.rows}
        open={open}
        anchor={view.state === 'paused' ? undefined : Infinity}
        ifEmpty={emptinessOf(view, query !== undefined)}
        onHold={() => tail.pause()}
        onToggle={toggle}
      />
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
  const { messages, gaps } = dropped;
  const lost = present(
    plural(messages, 'message'),
    gaps.length > 0 && `${plural(gaps.length, 'gap')} (${missedIn(gaps)})`,
  );
  const hasDropped = messages + gaps.length > 0;
  return present(
    state === 'paused' && 'Resume goes on from here.',
    state === 'ended' && 'The tap was removed, and the stream has ended.',
    hasDropped && `This page keeps ${count(MAX_ROWS)} rows, and dropped the oldest: ${lost.join(' and ')}.`,
    hasEarlier && !hasDropped && 'Earlier messages are stored, and not shown.',
    unsearched > 0 &&
      `The filter could not search ${plural(unsearched, 'message')}: cut, withheld, not decoded, or with a value of another type.`,
  );
}
