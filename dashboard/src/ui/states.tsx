import type { ComponentChildren, JSX } from 'preact';
import type { Reading } from '../api/use-query.ts';
import type { Tone } from './badge.tsx';
import { dateTime } from './format.ts';
import { Prose } from './prose.tsx';

export function Notice({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): JSX.Element {
  return (
    <p class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'note'}>
      {children}
    </p>
  );
}

export function Empty({ children }: { children: ComponentChildren }): JSX.Element {
  return <p class="empty">{children}</p>;
}

export function Loading(): JSX.Element {
  return (
    <p class="empty" role="status">
      Loading…
    </p>
  );
}

/** For what could not be read, which must never look like nothing being there. */
export function Unknown({ what, why }: { what: string; why?: string }): JSX.Element {
  return (
    <p class="empty unknown" role="alert">
      <strong>{what}: unknown</strong> {why && <Prose text={why} />}
    </p>
  );
}

export function UnreadNodes({ nodes }: { nodes: readonly string[] }): JSX.Element | null {
  if (nodes.length === 0) return null;
  return (
    <Notice tone="warn">Could not read {nodes.join(', ')} in full. Objects may be missing, and counts too low.</Notice>
  );
}

interface LoadedProps<Data, Part> {
  what: string;
  reading: Reading<Data>;
  /** The part of the answer that is needed. */
  pick(data: Data): Part | null | undefined;
  /** Said if that is null and no error explains it. */
  ifAbsent?: string;
  children(part: Part): ComponentChildren;
}

/** Shows a reading in each of its states: loading, unknown, absent, stale, partly read and whole. */
export function Loaded<Data, Part>({ what, reading, pick, ifAbsent, children }: LoadedProps<Data, Part>): JSX.Element {
  const { data, problem, staleSince } = reading;
  if (!data && !problem) return <Loading />;
  const part = data ? pick(data) : undefined;
  if (part == null) {
    return problem || !ifAbsent ? <Unknown what={what} why={problem?.message} /> : <Empty>{ifAbsent}</Empty>;
  }
  return (
    <>
      {problem && (
        <Notice tone="bad">
          <Prose text={problem.message} />{' '}
          {staleSince ? `This is as it was at ${dateTime(staleSince)}.` : 'This may be incomplete.'}
        </Notice>
      )}
      <div class={staleSince ? 'stack stale' : 'stack'}>{children(part)}</div>
    </>
  );
}
