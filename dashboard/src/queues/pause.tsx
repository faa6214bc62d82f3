import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { mutate, type Refusal } from '../api/mutate.ts';
import { graphql } from '../generated/gql.ts';
import type { HazardCode } from '../generated/graphql.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Preflight } from '../ui/preflight.tsx';
import type { ArtemisQueue } from './facts.tsx';

const PauseQueue = graphql(`
  mutation PauseQueue($input: PauseQueueInput!) { pauseQueue(input: $input) { __typename ...Refusal } }
`);
const ResumeQueue = graphql(`
  mutation ResumeQueue($input: ResumeQueueInput!) { resumeQueue(input: $input) { __typename ...Refusal } }
`);

export function Pause({ broker, queue }: { broker: string; queue: ArtemisQueue }): JSX.Element {
  // What was clicked stays, even if somebody else pauses the queue meanwhile.
  const [verb, setVerb] = useState<'Pause' | 'Resume'>();
  const offered = queue.perNode.some(({ paused }) => paused) ? 'Resume' : 'Pause';
  const input = { broker, name: queue.name };

  async function apply(acceptHazards: HazardCode[]): Promise<Refusal | undefined> {
    const variables = { input: { ...input, acceptHazards } };
    const { failure } = await (verb === 'Pause' ? mutate(PauseQueue, variables) : mutate(ResumeQueue, variables));
    if (!failure) setVerb(undefined);
    return failure;
  }

  return (
    <>
      <button type="button" onClick={() => setVerb(offered)}>
        {offered}
      </button>
      {verb && (
        <Dialog title={`${verb} ${queue.name}`} onClose={() => setVerb(undefined)}>
          {verb === 'Pause' && (
            <p>Its consumers get nothing until it is resumed, even after a restart. Messages still arrive.</p>
          )}
          <Preflight
            change={verb === 'Pause' ? { pauseQueue: input } : { resumeQueue: input }}
            verb={verb}
            apply={apply}
          />
        </Dialog>
      )}
    </>
  );
}
