import type { JSX } from 'preact';
import { dateTime, zoneOf } from './format.ts';

/** Every time on a page is in the browser's zone, with its date. UTC is one hover away. */
export function Time({ at, isPrecise }: { at: string | Date; isPrecise?: boolean }): JSX.Element {
  const utc = new Date(at).toISOString();
  return (
    <time dateTime={utc} title={`${dateTime(at, true)} ${zoneOf(at)}, which is ${utc}`}>
      {dateTime(at, isPrecise)}
    </time>
  );
}
