import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { mutate, type Refusal } from '../api/mutate.ts';
import { refreshQueries } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { ReplayMessagesInput, ReplayRowFragment, ReplayState } from '../generated/graphql.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { count, present, words } from '../ui/format.ts';
import { RefusalNotice } from '../ui/hazards.tsx';
import { Prose } from '../ui/prose.tsx';
import { Records } from '../ui/records.tsx';
import { Loaded } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { useProgress } from '../ui/use-progress.ts';

const TapReplays = graphql(`
  query TapReplays($tap: String!) { replays(tap: $tap) { ...ReplayRow } }
  fragment ReplayRow on Replay {
    id state detail cancelRequested total sent skipped possibleDuplicates remainder
    broker address vhost routingKey startedAt startedBy
  }
`);

const CancelReplay = graphql(`
  mutation CancelReplay($id: ID!) { cancelReplay(input: { id: $id }) { __typename ...Refusal } }
`);

const TONES: Record<ReplayState, Tone> = {
  RUNNING: 'ours',
  SUCCEEDED: 'good',
  CANCELLED: 'plain',
  FAILED: 'bad',
  INTERRUPTED: 'bad',
};
const FEW = 3;

interface Props {
  tap: string;
  /** The id of one that is shown however old it is. */
  marked: string | undefined;
  onPlan(input: ReplayMessagesInput): void;
}

export function ReplayList({ tap, marked, onPlan }: Props): JSX.Element | null {
  const reading = useProgress(TapReplays, { tap }, (data) => data.replays[0]?.state === 'RUNNING');
  const [isAll, setAll] = useState(false);
  const [refusal, setRefusal] = useState<Refusal>();
  const replays = reading.data?.replays;
  if (replays?.length === 0 && !reading.problem) return null;
  const shown = replays?.filter(
    ({ id, state }, index) => isAll || index < FEW || id === marked || TONES[state] === 'bad',
  );

  async function cancel(id: string): Promise<void> {
    setRefusal((await mutate(CancelReplay, { id })).failure);
    refreshQueries();
  }

  const buttonOf = ({ id, state, cancelRequested, remainder }: ReplayRowFragment): JSX.Element | false =>
    state === 'RUNNING' ? (
      <button type="button" disabled={cancelRequested} onClick={() => cancel(id)}>
        {cancelRequested ? 'Cancelling…' : 'Cancel replay'}
      </button>
    ) : (
      !!remainder && (
        <button type="button" onClick={() => onPlan(remainder as ReplayMessagesInput)}>
          Send the rest
        </button>
      )
    );

  return (
    <section class="card stack" aria-label="Replays">
      <h2>Replays, newest first</h2>
      {refusal && <RefusalNotice refusal={refusal} />}
      <Loaded what="Replays" reading={reading} pick={() => shown}>
        {(rows) => (
          <Records
            label="Replays"
            rows={rows}
            columns={[
              ['Started', ({ startedAt }) => <Time at={startedAt} />],
              ['State', ({ state }) => <Badge tone={TONES[state]}>{words(state)}</Badge>],
              ['Sent', (row) => <Progress {...row} />],
              ['To', (row) => <Destination {...row} />, 'wide'],
              ['Actions', buttonOf, 'buttons'],
            ]}
          />
        )}
      </Loaded>
      {replays && replays.length > (shown?.length ?? 0) && (
        <p>
          <button type="button" onClick={() => setAll(true)}>
            Show the last {replays.length}
          </button>
        </p>
      )}
    </section>
  );
}

function Progress({ state, sent, total }: ReplayRowFragment): JSX.Element {
  return (
    <>
      {count(sent)} of {count(total)}
      {state === 'RUNNING' && <progress aria-label="Messages sent" value={sent} max={total} />}
    </>
  );
}

function Destination(replay: ReplayRowFragment): JSX.Element {
  const { id, address, broker, vhost, routingKey, startedBy, skipped, possibleDuplicates, detail } = replay;
  const facts = present(
    vhost && `vhost ${vhost}`,
    routingKey && `key ${routingKey}`,
    `by ${startedBy}`,
    skipped > 0 && `${count(skipped)} left out`,
    possibleDuplicates > 0 && `${count(possibleDuplicates)} may have arrived twice`,
    `id ${id}`,
  );
  return (
    <>
      {address || 'the default exchange'} on {broker}
      <p class="muted">{facts.join(' · ')}</p>
      {detail && (
        <p>
          <Prose text={detail} />
        </p>
      )}
    </>
  );
}
