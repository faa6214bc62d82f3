import type { JSX } from 'preact';
import { download } from '../ui/download.ts';
import { plural, present } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { exportLine } from './export-line.ts';
import { Look, type Looking } from './look.tsx';
import { type Choice, doubtsOf, type Looked, type Place, partOf } from './place.ts';
import { readMessages } from './read.ts';

/** In base64, a larger body does not fit the request that would replay it. */
const MAX_REPLAYED_BODY = 20_000_000;

interface Props {
  place: Place;
  choice: Choice | { plan: string };
  /** How many the plan counted. There is a file only if it holds them all, and whole. */
  expected?: number;
  onSaved?(): void;
}

interface Exported {
  summary: string;
  /** Why the file is partial. */
  doubts: string[];
  oversized: number;
}

/** Downloads messages as JSON Lines. There is a file only if the queue was read to its end. */
export function Export({ place, choice, expected, onSaved }: Props): JSX.Element {
  async function run(looking: Looking): Promise<Looked<Exported>> {
    // The browser may keep a blob on disk.
    const parts: Blob[] = [];
    let [written, damaged, oversized] = [0, 0, 0];
    const { success: end, failure } = await readMessages({ ...place, ...choice }, looking, (messages) => {
      parts.push(new Blob(messages.map((message) => exportLine(place.queue, message))));
      written += messages.length;
      damaged += messages.filter(({ damage }) => damage != null).length;
      oversized += messages.filter(({ body }) => Number(body.sizeBytes) > MAX_REPLAYED_BODY).length;
      return true;
    });
    if (!end) return { failure };
    if (expected !== undefined && (written !== expected || damaged > 0)) {
      const message = `The queue has changed since the plan: ${partOf(written - damaged, expected)} could be read whole, so there is no file. Try again, or close this and plan again.`;
      return { failure: { code: 'CONFLICT', message } };
    }
    const doubts = present(
      ...(expected === undefined ? doubtsOf(end) : []),
      damaged > 0 && `${plural(damaged, 'message')} could not be read whole, and cannot be replayed.`,
    );
    const name = present(place.queue, place.node, doubts.length > 0 && 'partial', 'jsonl').join('.');
    if (written > 0) download(name, ...parts);
    onSaved?.();
    const summary = `Exported ${partOf(written, expected ?? end.total)}${written > 0 ? '' : ', so there is no file'}.`;
    return { success: { summary, doubts, oversized } };
  }

  return (
    <Look place={place} verb="Look and export" run={run}>
      {({ summary, doubts, oversized }) => (
        <>
          <Notice tone={doubts.length > 0 ? 'warn' : 'good'}>
            {summary} {doubts.length > 0 && `The export is partial. ${doubts.join(' ')}`}
          </Notice>
          {oversized > 0 && <Notice tone="warn">{plural(oversized, 'message')} may be too large to replay.</Notice>}
          <p class="muted">
            No mask applies to the file. <code>tapline replay</code> sends it again.
          </p>
        </>
      )}
    </Look>
  );
}
