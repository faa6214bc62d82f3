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
  /** How many the plan counted. */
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
    const missing = (expected ?? written) - written;
    const doubts = present(
      ...(expected === undefined ? doubtsOf(end) : []),
      missing > 0 && `${plural(missing, 'message')} of the plan could not be found.`,
      damaged > 0 && `${plural(damaged, 'message')} could not be read whole, and cannot be replayed.`,
    );
    if (written > 0) download(`${place.queue}${doubts.length > 0 ? '.partial' : ''}.jsonl`, ...parts);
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
