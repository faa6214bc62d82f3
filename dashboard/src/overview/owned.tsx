import type { JSX } from 'preact';

export function OwnedTroubles(_props: { broker: string }): JSX.Element | null {
  return null;
}
