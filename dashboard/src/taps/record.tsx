import type { ComponentChildren, JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { request } from '../api/client.ts';
import type { Refusal } from '../api/mutate.ts';
import { type Reading, refreshQueries, useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { InstallTapInput, TapRecordFragment, TapRecordReadingQuery } from '../generated/graphql.ts';
import { CloseButton } from '../ui/dialog.tsx';
import { isOutdated } from '../ui/hazards.tsx';
import { Loaded, Notice } from '../ui/states.tsx';

const TapRecordReading = graphql(`
  query TapRecordReading($name: String!) { tap(name: $name) { ...TapRecord } }
  fragment TapRecord on Tap {
    name brokerName address generation set installInput
    status { state }
    storage { cursor }
    spec { buffer { maxMessages maxBytes maxAge } retention { maxMessages maxBytes maxAge } }
  }
`);

export type TapRecord = TapRecordFragment;

export interface RecordReading {
  reading: Reading<TapRecordReadingQuery>;
  renew(): Promise<void>;
}

/** Keeps the tap as it was first read, until `renew`, so that `ifGeneration` guards what the user saw. */
export function useTapRecord(name: string): RecordReading {
  const reading = useQuery(TapRecordReading, { name }, { polls: false });
  const first = useRef<TapRecordReadingQuery | undefined>(undefined);
  const [renewed, setRenewed] = useState<TapRecordReadingQuery>();
  if (!reading.problem) first.current ??= reading.data;
  const data = renewed ?? first.current;

  async function renew(): Promise<void> {
    const answer = await request(TapRecordReading, { name });
    // The page's other queries then say what is wrong.
    if (answer.problem) refreshQueries();
    else setRenewed(answer.data);
  }

  return { reading: data ? { data } : reading, renew };
}

/** The content of a dialog about a tap, which has a way out while the tap cannot be read. */
export function WithRecord(props: {
  name: string;
  children(tap: TapRecord, renew: () => void): ComponentChildren;
}): JSX.Element {
  const { reading, renew } = useTapRecord(props.name);
  return (
    <>
      <Loaded what={props.name} reading={reading} pick={(data) => data.tap} ifAbsent="The tap has been deleted.">
        {(tap) => props.children(tap, renew)}
      </Loaded>
      {!reading.data?.tap && <WayOut reading={reading} />}
    </>
  );
}

/** The buttons of a dialog whose form could not be shown. */
export function WayOut({ reading }: { reading: Reading<unknown> }): JSX.Element {
  return (
    <footer class="actions">
      <CloseButton>Cancel</CloseButton>
      {reading.problem && (
        <button type="button" onClick={refreshQueries}>
          Try again
        </button>
      )}
    </footer>
  );
}

/** The whole spec again, but for a removal time that has passed. */
export function reinstallOf({ installInput, set, generation }: TapRecord): InstallTapInput {
  const { removeAt, ...rest } = installInput as InstallTapInput;
  const isAhead = removeAt && new Date(removeAt) > new Date();
  return { ...rest, ...(isAhead && { removeAt }), set, ifGeneration: generation };
}

/** For `explain`: says that the tap was changed meanwhile, and offers to plan anew. */
export function explainOutdated(renew: () => void): (refusal: Refusal) => ComponentChildren {
  return (refusal) =>
    isOutdated(refusal) ? (
      <Notice tone="bad">
        This tap has changed since you opened it.{' '}
        <button type="button" onClick={renew}>
          Plan again
        </button>
      </Notice>
    ) : undefined;
}
