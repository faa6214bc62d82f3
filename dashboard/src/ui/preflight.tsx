import type { ComponentChildren, JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { ChangeInput, PlanQuery } from '../generated/graphql.ts';
import { plural, words } from './format.ts';
import { Confirmation, type ConfirmationProps, isOutdated, RefusalNotice } from './hazards.tsx';
import { Prose } from './prose.tsx';
import { Loading, Notice } from './states.tsx';

const Plan = graphql(`
  query Plan($change: ChangeInput!) {
    plan(change: $change) {
      steps { action kind name node description }
      hazards { ...HazardFacts }
      messages { count matched skipped targets { name count } }
    }
  }
`);

interface Props extends Omit<ConfirmationProps, 'hazards'> {
  change: ChangeInput;
  /** For a removal, which is recorded even while its broker cannot be read or is no longer configured. */
  worksUnplanned?: boolean;
  /** Says what the plan does, in place of its steps. */
  describe?(plan: NonNullable<PlanQuery['plan']>): ComponentChildren;
}

/** Shows what a change would do, and makes it once each harmful hazard has been accepted. */
export function Preflight({ change, worksUnplanned, describe, explain, children, ...rest }: Props): JSX.Element {
  const { data, problem, staleSince } = useQuery(Plan, { change }, { polls: false });
  const plan = staleSince ? undefined : data?.plan;
  const isBrokerUnread =
    problem?.code === 'BROKER_UNREACHABLE' || problem?.code === 'BROKER_UNAUTHORIZED' || problem?.field === 'broker';
  const obstacle =
    problem && (explain?.(problem) ?? (isOutdated(problem) ? <RefusalNotice refusal={problem} /> : null));
  return (
    <section class="stack" aria-label="Preflight">
      {!plan && !problem && <Loading />}
      {obstacle}
      {problem && !obstacle && (
        <Notice tone="bad">
          The preflight could not run. <Prose text={problem.message} />
        </Notice>
      )}
      {plan?.hazards.length === 0 && <Notice tone="good">The preflight found no hazard.</Notice>}
      <Confirmation
        {...rest}
        // What would be accepted belongs to one change.
        key={JSON.stringify(change)}
        hazards={plan?.hazards ?? (worksUnplanned && isBrokerUnread ? [] : undefined)}
        explain={(refusal) => (problem?.message === refusal.message ? false : explain?.(refusal))}
      >
        {plan && (describe ? describe(plan) : <Steps steps={plan.steps} />)}
        {children}
      </Confirmation>
    </section>
  );
}

function Steps({ steps }: Pick<NonNullable<PlanQuery['plan']>, 'steps'>): JSX.Element {
  return (
    <>
      <h3>{plural(steps.length, 'step')} on the broker</h3>
      {steps.length > 0 && (
        <ol class="objects">
          {steps.map(({ action, kind, name, node, description }, index) => (
            <li key={index} title={`${words(action)} ${words(kind)} ${name} on ${node}`}>
              <Prose text={description} />
            </li>
          ))}
        </ol>
      )}
    </>
  );
}
