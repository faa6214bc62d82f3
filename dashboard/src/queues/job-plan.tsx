import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { mutate, type Refusal, type Success } from '../api/mutate.ts';
import { graphql } from '../generated/gql.ts';
import type { HazardCode, PlanQueueJobInput, PlanQueueJobMutation } from '../generated/graphql.ts';
import { setParams } from '../routes.ts';
import { CloseButton } from '../ui/dialog.tsx';
import { count, plural } from '../ui/format.ts';
import { Confirmation, HazardList } from '../ui/hazards.tsx';
import { Snippet } from '../ui/snippet.tsx';
import { Notice } from '../ui/states.tsx';
import { VERBS } from './actions.tsx';
import { Export } from './export.tsx';
import { originOf } from './groups.tsx';
import type { ListedJob } from './jobs.tsx';
import { LOOK_TIMEOUT_MS, Look } from './look.tsx';
import { type Place, partOf } from './place.ts';

const PlanJob = graphql(`
  mutation PlanQueueJob($input: PlanQueueJobInput!) {
    planQueueJob(input: $input) {
      __typename ...Refusal
      ... on PlanQueueJobSuccess {
        plan total hazards { ...HazardFacts } groups { ...GroupFacts } mendedBody { text json }
        messages { count targets { name count } }
      }
    }
  }
`);
const StartJob = graphql(`
  mutation StartQueueJob($input: StartQueueJobInput!) {
    startQueueJob(input: $input) { __typename ...Refusal ... on StartQueueJobSuccess { job { id } } }
  }
`);

const GROUPS_SHOWN = 5;

type Plan = Success<PlanQueueJobMutation>;

interface Props {
  place: Place;
  input: PlanQueueJobInput;
  jobs: readonly ListedJob[];
  onStarted(): void;
  /** A way back to the form, which a discard does not have. */
  children: ComponentChildren;
}

/** Notes which messages a job is to act on, shows that with its hazards, and starts it. */
export function JobPlan(props: Props): JSX.Element {
  const { place } = props;
  // A discard with a copy has a plan of its own, without the messages that no file can hold.
  const [onlyWhole, setOnlyWhole] = useState(false);
  const input = { ...props.input, onlyWhole };
  const otherWay =
    input.action === 'DISCARD' ? (
      <button type="button" onClick={() => setOnlyWhole(!onlyWhole)}>
        {onlyWhole ? 'Discard without a copy' : 'Export first'}
      </button>
    ) : (
      props.children
    );
  return (
    <>
      <Look
        key={onlyWhole}
        place={place}
        verb="Look and plan"
        run={({ acceptHazards, signal }) =>
          mutate(PlanJob, { input: { ...input, acceptHazards } }, { signal, timeoutMs: LOOK_TIMEOUT_MS })
        }
      >
        {(plan) => (
          <Start {...props} input={input} plan={plan}>
            {otherWay}
          </Start>
        )}
      </Look>
      <footer class="actions unplanned">
        {otherWay}
        <CloseButton>Cancel</CloseButton>
      </footer>
    </>
  );
}

function Start({ place, input, plan, jobs, onStarted, children }: Props & { plan: Plan }): JSX.Element {
  const [rate, setRate] = useState('');
  const [isSaved, setSaved] = useState(false);
  const { action, onlyWhole } = input;
  const planned = plan.messages.count;

  function follow(job: string): void {
    onStarted();
    setParams({ job, message: undefined });
  }
  // If the answer to the start was lost, the queue's jobs tell.
  const started = jobs.find((job) => job.plan === plan.plan)?.id;
  useEffect(() => void (started && follow(started)), [started]);

  async function apply(acceptHazards: HazardCode[]): Promise<Refusal | undefined> {
    const perSecond = rate.trim() === '' ? undefined : Number(rate);
    // NaN would travel as null, which is no limit.
    if (!Number.isFinite(perSecond ?? 0)) return { code: 'INVALID_INPUT', message: 'The rate must be a number.' };
    const { success, failure } = await mutate(StartJob, { input: { plan: plan.plan, perSecond, acceptHazards } });
    if (success) follow(success.job.id);
    return failure;
  }

  if (planned === 0) {
    return (
      <>
        <Notice tone="warn">There is no message to {VERBS[action].toLowerCase()}.</Notice>
        <HazardList hazards={plan.hazards.filter(({ code }) => code === 'MESSAGES_SKIPPED')} />
      </>
    );
  }
  return (
    <div class="stack planned">
      <Contents input={input} plan={plan} />
      {onlyWhole && (
        <Export place={place} choice={{ plan: plan.plan }} expected={planned} onSaved={() => setSaved(true)} />
      )}
      <Confirmation
        hazards={onlyWhole && !isSaved ? undefined : plan.hazards}
        verb={`${VERBS[action]} ${plural(planned, 'message')}`}
        isDanger={action === 'DISCARD'}
        apply={apply}
        explain={explain}
      >
        <div class="row queue-options">
          {planned > 1 && (
            <label>
              Messages a second, at most
              <input
                inputMode="decimal"
                placeholder="no limit"
                value={rate}
                onInput={(event) => setRate(event.currentTarget.value)}
              />
            </label>
          )}
          {!isSaved && children}
        </div>
      </Confirmation>
    </div>
  );
}

/** Where the API's words are for programs. */
function explain({ code, field }: Refusal): ComponentChildren {
  const said: Partial<Record<string, string>> = {
    NO_ANSWER:
      'The gateway did not answer, so whether the job started is unknown. If it did, this page shows it once the gateway answers. Trying again is safe: a plan starts one job at most.',
    'CONFLICT plan': 'A job is running on this queue, and it takes one at a time. Try again when it has ended.',
    'NOT_FOUND plan': 'This plan is too old, or has been used. Close this, and plan again.',
  };
  const text = said[field ? `${code} ${field}` : code];
  return text && <Notice tone="bad">{text}</Notice>;
}

function Contents({ input: { action, set, setHeaders }, plan }: { input: PlanQueueJobInput; plan: Plan }): JSX.Element {
  const { messages, total, groups, mendedBody } = plan;
  const others = groups.slice(0, GROUPS_SHOWN).reduce((rest, group) => rest - group.count, messages.count);
  const edits = [
    ...[set ?? []].flat().map(({ path, json }) => `${path} = ${json}`),
    ...[setHeaders ?? []]
      .flat()
      .map(({ name, json }) => (json === 'null' ? `no header ${name}` : `header ${name} = ${json}`)),
  ];
  return (
    <>
      <h3>
        {VERBS[action]} {partOf(messages.count, total)}
      </h3>
      <ul class="objects">
        {groups.slice(0, GROUPS_SHOWN).map((group) => (
          <li key={group.key}>
            {count(group.count)} · {originOf(group)} {group.error && <code>{group.error}</code>}
          </li>
        ))}
        {others > 0 && <li>{count(others)} of other causes</li>}
      </ul>
      {messages.targets.length > 0 && (
        <p>{messages.targets.map((to) => `${plural(to.count, 'message')} to ${to.name}`).join(', ')}.</p>
      )}
      {edits.length > 0 && <Snippet label="Changes" text={edits.join('\n')} />}
      {mendedBody && (
        <Snippet
          label={messages.count > 1 ? 'The first body, as it will be sent' : 'The body, as it will be sent'}
          text={mendedBody.text ?? JSON.stringify(mendedBody.json)}
        />
      )}
    </>
  );
}
