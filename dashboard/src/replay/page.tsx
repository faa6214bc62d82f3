import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { mutate, type Refusal } from '../api/mutate.ts';
import { graphql } from '../generated/gql.ts';
import type { HazardCode, PlanQuery, ReplayMessagesInput, TapDetailsFragment } from '../generated/graphql.ts';
import { useHasRole } from '../role.ts';
import { type PageProps, setParams } from '../routes.ts';
import { TapFrame } from '../taps/frame.tsx';
import { WithRecord } from '../taps/record.tsx';
import { rateOf } from '../taps/spelling.ts';
import { Dialog } from '../ui/dialog.tsx';
import { count, plural } from '../ui/format.ts';
import { Confirmation } from '../ui/hazards.tsx';
import { TextField } from '../ui/labelled.tsx';
import { Preflight } from '../ui/preflight.tsx';
import { FactList } from '../ui/records.tsx';
import { Empty, Notice } from '../ui/states.tsx';
import { ReplayForm } from './form.tsx';
import { ReplayList } from './list.tsx';

const ReplayMessages = graphql(`
  mutation ReplayMessages($input: ReplayMessagesInput!) {
    replayMessages(input: $input) { __typename ... on ReplayMessagesSuccess { replay { id } } ...Refusal }
  }
`);

export function Page({ route }: PageProps<'replay'>): JSX.Element {
  const mayReplay = useHasRole('OPERATOR');
  return (
    <TapFrame name={route.name} view={route.view}>
      {(tap) => (mayReplay ? <Replays route={route} tap={tap} /> : <Empty>Replays need the role operator.</Empty>)}
    </TapFrame>
  );
}

function Replays({ route, tap }: PageProps<'replay'> & { tap: TapDetailsFragment }): JSX.Element {
  const [input, setInput] = useState<ReplayMessagesInput>();
  const close = (): void => setInput(undefined);
  return (
    <>
      <ReplayList tap={tap.name} marked={route.replay} onPlan={setInput} />
      <ReplayForm route={route} tap={tap} onPlan={setInput} />
      {input && (
        <Dialog title={`Replay messages of ${tap.name}`} onClose={close}>
          <WithRecord name={tap.name}>
            {/* An open range ends where the tap is now, so that no more is sent than the plan counted. */}
            {({ storage }) => (
              <Start input={{ ...input, through: input.through ?? storage?.cursor }} onStarted={close} />
            )}
          </WithRecord>
        </Dialog>
      )}
    </>
  );
}

function Start({ input: given, onStarted }: { input: ReplayMessagesInput; onStarted(): void }): JSX.Element {
  const [rate, setRate] = useState(String(given.perSecond));
  const [node, setNode] = useState(given.node ?? '');
  const input = { ...given, perSecond: rateOf(rate), node: node.trim() || undefined };

  async function start(acceptHazards: HazardCode[]): Promise<Refusal | undefined> {
    const { success, failure } = await mutate(ReplayMessages, { input: { ...input, acceptHazards } });
    if (!success) return failure;
    onStarted();
    setParams({ replay: success.replay.id }, { replace: true });
  }
  return (
    <>
      {/* The rest of a replay has not been through the form, and its rate or its node may be why it ended. */}
      {given.after && (
        <div class="fields">
          <TextField label="Messages a second" value={rate} onInput={setRate} />
          {given.node && <TextField label="Send through the node" value={node} placeholder="Any" onInput={setNode} />}
        </div>
      )}
      {input.perSecond ? (
        <Preflight
          change={{ replayMessages: input }}
          verb="Replay"
          isDanger
          apply={start}
          describe={(plan) => <Tally {...plan} input={input} />}
        >
          <p class="muted">
            Consumers get these as new messages, marked as replays. What is sent cannot be taken back.
          </p>
        </Preflight>
      ) : (
        <Confirmation hazards={undefined} verb="Replay" isDanger apply={start}>
          <Notice tone="bad">Write the rate like 0.5 or 1,000.</Notice>
        </Confirmation>
      )}
    </>
  );
}

function Tally({
  messages,
  steps,
  input,
}: NonNullable<PlanQuery['plan']> & { input: ReplayMessagesInput }): JSX.Element | null {
  if (!messages) return null;
  const { artemis, rabbitmq } = input.to ?? {};
  return (
    <FactList
      facts={[
        ['Sends', <strong key="count">{plural(messages.count, 'message')}</strong>],
        ['Leaves out', messages.skipped > 0 && count(messages.skipped)],
        ['To', `${(artemis?.address ?? rabbitmq?.exchange) || 'the default exchange'} on ${input.broker}`],
        ['Node', steps[0]?.node],
        ['Vhost', rabbitmq?.vhost],
        ['Routing key', rabbitmq && (rabbitmq.routingKey ?? "each message's own")],
        ['Rate', input.perSecond && `${count(input.perSecond)} a second at most`],
      ]}
    />
  );
}
