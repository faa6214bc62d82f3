import type { JSX } from 'preact';
import { Badge } from '../ui/badge.tsx';
import { size, words } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Time } from '../ui/time.tsx';
import { missedIn } from './missed.ts';
import type { Row } from './rows.ts';

export function Line({ row }: { row: Row }): JSX.Element {
  if (row.kind === 'hole') return <span class="text">Hole: messages may be missing here.</span>;
  if (row.kind === 'gap') {
    return (
      <>
        <Time at={row.to} isPrecise />
        <span class="text">
          <strong>Gap: {missedIn([row])}</strong> ({words(row.reason)}). <Prose text={row.detail} />
        </span>
      </>
    );
  }
  return (
    <>
      <Time at={row.capturedAt} isPrecise />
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
