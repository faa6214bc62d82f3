import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Problem } from '../api/client.ts';
import { refreshQueries, useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { ChangeInput, HazardCode, HazardSeverity } from '../generated/graphql.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { CloseButton } from '../ui/dialog.tsx';
import { plural, words } from '../ui/format.ts';
import { Loading, Notice } from '../ui/states.tsx';

const Plan = graphql(`
  query Plan($change: ChangeInput!) {
    plan(change: $change) {
      steps { action kind name node description }
      hazards { code severity message }
    }
  }
`);

const TONES: Record<HazardSeverity, Tone> = { BLOCKING: 'bad', HARMFUL: 'warn', NOTICE: 'plain' };

/** A mutation without an answer may have run. */
export function failureOf(problem: Problem | undefined): string {
  if (problem && problem.code !== 'NO_ANSWER') return problem.message;
  return 'The gateway did not answer. Whether the change was made is unknown.';
}

function obstacleOf({ installTap }: ChangeInput, { code, message }: Problem): string {
  const isTaken = code === 'CONFLICT' && installTap?.ifGeneration === 0;
  if (isTaken) return `There is a tap "${installTap.name}" already. Choose another name.`;
  return `The preflight could not run. ${message}`;
}

interface Props {
  change: ChangeInput;
  verb: string;
  /** Makes the change, and resolves with why it failed, if it did. */
  apply(acceptHazards: HazardCode[]): Promise<string | undefined>;
  children?: ComponentChildren;
}

/** Shows what a change would do, and makes it once each harmful hazard has been accepted. */
export function Preflight({ change, verb, apply, children }: Props): JSX.Element {
  const { data, problem, staleSince } = useQuery(Plan, { change }, { polls: false });
  const [accepted, setAccepted] = useState<HazardCode[]>([]);
  const [failure, setFailure] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  const plan = staleSince ? undefined : data?.plan;
  const isRemoval = change.removeTap != null;
  // A removal is recorded even while its broker cannot be read.
  const isClear = plan
    ? plan.hazards.every(
        ({ code, severity }) => severity === 'NOTICE' || (severity === 'HARMFUL' && accepted.includes(code)),
      )
    : isRemoval && problem !== undefined;

  async function confirm(): Promise<void> {
    setBusy(true);
    setFailure(await apply(accepted));
    setBusy(false);
    // After a refusal this plans again, which brings up a hazard that has appeared since.
    refreshQueries();
  }

  const toggle = (code: HazardCode): void =>
    setAccepted(accepted.includes(code) ? accepted.filter((other) => other !== code) : [...accepted, code]);

  return (
    <section class="stack" aria-label="Preflight">
      {!plan && !problem && <Loading />}
      {problem && <Notice tone="bad">{obstacleOf(change, problem)}</Notice>}
      {plan?.hazards.length === 0 && <Notice tone="good">The preflight found no hazard.</Notice>}
      {plan?.hazards.map(({ code, severity, message }) => (
        <div key={code + message} class={`notice ${TONES[severity]}`}>
          <Badge tone={TONES[severity]}>{words(severity)}</Badge> {message}
          {severity === 'HARMFUL' && (
            <label class="check">
              <input type="checkbox" checked={accepted.includes(code)} onChange={() => toggle(code)} /> Accept {code}
            </label>
          )}
        </div>
      ))}
      {plan && <h3>{plural(plan.steps.length, 'step')} on the broker</h3>}
      {plan && plan.steps.length > 0 && (
        <ol class="objects">
          {plan.steps.map(({ action, kind, name, node, description }, index) => (
            <li key={index} title={`${words(action)} ${words(kind)} ${name} on ${node}`}>
              {description}
            </li>
          ))}
        </ol>
      )}
      {children}
      {failure && <Notice tone="bad">{failure}</Notice>}
      <footer class="actions">
        <CloseButton>Cancel</CloseButton>
        <button type="button" class={isRemoval ? 'danger' : 'primary'} disabled={!isClear || isBusy} onClick={confirm}>
          {verb}
        </button>
      </footer>
    </section>
  );
}
