import type { ComponentChildren, JSX } from 'preact';
import type { Reading } from '../api/use-query.ts';
import { hrefOf, type Route } from '../routes.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { Prose } from '../ui/prose.tsx';
import './attention.css';

/** How long a repair or a failed job needs attention. */
export const RECENT_MS: number = 24 * 3_600_000;

export const isRecent = (time: string | null | undefined): boolean =>
  !time || Date.parse(time) > Date.now() - RECENT_MS;

interface Props {
  label: string;
  tone: Tone;
  subject: string;
  to: Route;
  children?: ComponentChildren;
}

/** One thing that needs attention, and the way to it. */
export function Item({ label, tone, subject, to, children }: Props): JSX.Element {
  return (
    <li>
      <Badge tone={tone}>{label}</Badge>
      <p>
        <a href={hrefOf(to)}>{subject}</a> {children}
      </p>
    </li>
  );
}

/** Says what was not looked at, so that an empty list means that all is well. */
export function Unchecked({
  what,
  reading,
  left = 0,
}: {
  what: string;
  reading: Reading<unknown>;
  left?: number;
}): JSX.Element | null {
  const { data, problem } = reading;
  if (data && !problem && left <= 0) return null;
  return (
    <li>
      <Badge>{data || problem ? 'unknown' : 'checking'}</Badge>
      <p class="muted">
        {what}
        {problem ? <Prose text={`: ${problem.message}`} /> : data ? `: ${left} more are not shown.` : '…'}
      </p>
    </li>
  );
}
