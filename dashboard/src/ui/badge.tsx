import type { ComponentChildren, JSX } from 'preact';
import type { HealthState, ResourceState } from '../generated/graphql.ts';
import { words } from './format.ts';

export type Tone = 'good' | 'warn' | 'bad' | 'plain' | 'ours';
export type State = HealthState | ResourceState;

const TONES: Record<State, Tone> = {
  UP: 'good',
  READY: 'good',
  DEGRADED: 'warn',
  PENDING: 'warn',
  REMOVING: 'warn',
  DOWN: 'bad',
  UNAUTHORIZED: 'bad',
  FAILED: 'bad',
  UNKNOWN: 'plain',
  STOPPED: 'plain',
};

export const toneOf = (state: State): Tone => TONES[state];

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function StateBadge({ state }: { state: State }): JSX.Element {
  return <Badge tone={TONES[state]}>{words(state)}</Badge>;
}

/** Anything but a good state is also spelt out, so that colour is never the only sign. */
export function Dot({ state }: { state: State }): JSX.Element {
  if (TONES[state] !== 'good') return <StateBadge state={state} />;
  return <span class="dot good" role="img" aria-label={words(state)} title={words(state)} />;
}
