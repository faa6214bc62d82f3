import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { mutate } from '../api/mutate.ts';
import { graphql } from '../generated/gql.ts';
import type { GroupFactsFragment } from '../generated/graphql.ts';
import { setParams } from '../routes.ts';
import { count, plural, present } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { Actions, type ResultProps } from './actions.tsx';
import { LOOK_TIMEOUT_MS, Look } from './look.tsx';
import { doubtsOf, partOf } from './place.ts';

const Summarise = graphql(`
  mutation SummariseQueue($input: SummariseQueueInput!) {
    summariseQueue(input: $input) {
      __typename ...Refusal
      ... on SummariseQueueSuccess { total matched unsearched unread ungrouped groups { ...GroupFacts } }
    }
  }
  fragment GroupFacts on MessageGroup { key count value address queue reason error oldestAt newestAt }
`);

const SHOWN_AT_ONCE = 25;

type Cause = Pick<GroupFactsFragment, 'address' | 'queue' | 'reason'>;

/** It names all that tells two groups apart, but for their error. */
export function originOf({ address, queue, reason }: Cause): string {
  const via = address != null && address !== queue && `via ${address === '' ? 'the default exchange' : address}`;
  const from = queue == null ? 'No original queue' : `From ${queue}`;
  return present(from, via, address == null && queue != null && 'address unknown', reason).join(' · ');
}

/** A queue's messages, counted by their cause or by a value. */
export function Groups({ route, place, choice, version, onTask }: ResultProps): JSX.Element {
  const [most, setMost] = useState(SHOWN_AT_ONCE);
  return (
    <section class="card stack" aria-label="Groups">
      <h2>By {choice.by ? <code>{choice.by}</code> : 'cause'}</h2>
      <Look
        place={place}
        verb="Look and count"
        version={version}
        run={({ acceptHazards, signal }) =>
          mutate(Summarise, { input: { ...place, ...choice, acceptHazards } }, { signal, timeoutMs: LOOK_TIMEOUT_MS })
        }
      >
        {({ groups, ungrouped, ...coverage }) => (
          <>
            <p>
              Counted {partOf(coverage.matched, coverage.total)}, in {plural(groups.length, 'group')}.
            </p>
            {present(
              ...doubtsOf(coverage),
              ungrouped > 0 &&
                `No group has ${plural(ungrouped, 'message')}: there are too many groups, or a value could not be decided.`,
            ).map((doubt) => (
              <Notice key={doubt} tone="warn">
                {doubt}
              </Notice>
            ))}
            <ul class="queue-list">
              {groups.slice(0, most).map((group, index) => {
                const title = choice.by ? (group.value == null ? 'No value' : `"${group.value}"`) : originOf(group);
                const subject = {
                  title: 'a group',
                  which: present(choice.by, title, group.error).join(' · '),
                  choice: { ...choice, group: group.key },
                };
                return (
                  <li key={group.key} class="queue-group" aria-current={route.read === group.key}>
                    <strong>{count(group.count)}</strong>
                    <Label title={title} group={group} />
                    <Actions label={`Group ${index + 1}`} subject={subject} onTask={onTask}>
                      <button
                        type="button"
                        onClick={() => setParams({ read: group.key, from: undefined, message: undefined })}
                      >
                        Read
                      </button>
                    </Actions>
                  </li>
                );
              })}
            </ul>
            {groups.length > most && (
              <p>
                <button type="button" onClick={() => setMost(most + SHOWN_AT_ONCE)}>
                  Show more groups
                </button>
              </p>
            )}
          </>
        )}
      </Look>
    </section>
  );
}

function Label({
  title,
  group: { error, oldestAt, newestAt },
}: {
  title: string;
  group: GroupFactsFragment;
}): JSX.Element {
  return (
    <div>
      <p>{title}</p>
      {error != null && (
        <p>
          <code>{error}</code>
        </p>
      )}
      {oldestAt && newestAt && (
        <p class="muted">
          <Time at={oldestAt} /> to <Time at={newestAt} />
        </p>
      )}
    </div>
  );
}
