import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Refusal } from '../api/mutate.ts';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { HazardCode } from '../generated/graphql.ts';
import { HazardList, RefusalNotice } from '../ui/hazards.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import type { Looked, Place } from './place.ts';

const LookHazards = graphql(`
  query LookHazards($place: SummariseQueueInput!) { plan(change: { summariseQueue: $place }) { hazards { ...HazardFacts } } }
`);

/** A look reads a queue to its end, which for a million messages takes minutes. */
export const LOOK_TIMEOUT_MS = 30 * 60_000;

export interface Looking {
  acceptHazards: HazardCode[];
  signal: AbortSignal;
  onProgress(text: string): void;
}

interface Props<Result> {
  place: Place;
  /** On the button that consents. */
  verb: string;
  /** Changes when a job has ended. With it, the result says when it was read, and can be read again. */
  version?: string;
  run(looking: Looking): Promise<Looked<Result>>;
  children(result: Result): ComponentChildren;
}

type State<Result> =
  | { step: 'waiting'; refusal?: Refusal }
  | { step: 'reading'; progress?: string }
  | { step: 'read'; result: Result; at: Date; version: string | undefined };

const BROKE_OFF = 'The gateway did not answer, so what the queue holds is unknown.';

/**
 * The only way to a queue's messages. On Artemis a look changes nothing, and starts at once. On RabbitMQ it takes the
 * messages and puts them back, so each one takes a click beside its hazards. Give it a new key for another question.
 */
export function Look<Result>({ place, verb, version, run, children }: Props<Result>): JSX.Element {
  const isFree = place.vhost === undefined;
  const [state, setState] = useState<State<Result>>({ step: isFree ? 'reading' : 'waiting' });
  const running = useRef<AbortController | undefined>(undefined);
  const box = useRef<HTMLDivElement>(null);

  function enter(next: State<Result>): void {
    // The button that has the focus is about to go.
    if (box.current?.contains(document.activeElement)) box.current.focus({ preventScroll: true });
    setState(next);
  }
  function stop(): void {
    running.current?.abort();
    running.current = undefined;
  }
  async function start(acceptHazards: HazardCode[] = []): Promise<void> {
    if (running.current) return;
    running.current = new AbortController();
    const { signal } = running.current;
    enter({ step: 'reading' });
    const onProgress = (progress: string): void => setState({ step: 'reading', progress });
    const outcome = await run({ acceptHazards, signal, onProgress });
    if (signal.aborted) return;
    running.current = undefined;
    if (outcome.failure) enter({ step: 'waiting', refusal: outcome.failure });
    else enter({ step: 'read', result: outcome.success as Result, at: new Date(), version });
  }
  const again = (): void => (isFree ? void start() : enter({ step: 'waiting' }));

  useEffect(() => {
    if (isFree) void start();
    return stop;
  }, [isFree && version]);

  const refusal = state.step === 'waiting' ? state.refusal : undefined;
  return (
    <div class="stack look" ref={box} tabIndex={-1}>
      {refusal?.code === 'CONFIRMATION_REQUIRED' ? (
        <Notice tone="bad">The queue was not read, as a new hazard has to be accepted first.</Notice>
      ) : (
        refusal && (
          <RefusalNotice refusal={refusal.code === 'NO_ANSWER' ? { ...refusal, message: BROKE_OFF } : refusal} />
        )
      )}
      {state.step === 'waiting' && !isFree && <Consent place={place} verb={verb} onConsent={start} />}
      {state.step === 'waiting' && isFree && (
        <p>
          <button type="button" onClick={again}>
            Try again
          </button>
        </p>
      )}
      {state.step === 'reading' && (
        <p class="empty" role="status">
          Reading the queue… {state.progress}
        </p>
      )}
      {state.step === 'read' && state.version !== version && !isFree && (
        <Notice tone="warn">A job has changed the queue since this look.</Notice>
      )}
      {state.step === 'read' && children(state.result)}
      {state.step === 'read' && version !== undefined && (
        <p class="row">
          <span class="muted grow">
            As it was at <Time at={state.at} />.
          </span>
          <button type="button" onClick={again}>
            Look again
          </button>
        </p>
      )}
    </div>
  );
}

interface ConsentProps {
  place: Place;
  verb: string;
  onConsent(accepted: HazardCode[]): void;
}

function Consent({ place, verb, onConsent }: ConsentProps): JSX.Element {
  // The plan touches no message, and its hazards change as consumers come and go.
  const reading = useQuery(LookHazards, { place });
  const [accepted, setAccepted] = useState<HazardCode[]>([]);
  const toggle = (code: HazardCode): void =>
    setAccepted(accepted.includes(code) ? accepted.filter((other) => other !== code) : [...accepted, code]);
  return (
    <Loaded what="What a look would do" reading={reading} pick={(data) => data.plan?.hazards}>
      {(hazards) => (
        <>
          <HazardList hazards={hazards} accepted={accepted} onToggle={toggle} />
          <p>
            <button
              type="button"
              class="primary"
              disabled={hazards.some(
                ({ code, severity }) => severity === 'BLOCKING' || (severity === 'HARMFUL' && !accepted.includes(code)),
              )}
              onClick={() => onConsent(accepted)}
            >
              {verb}
            </button>
          </p>
        </>
      )}
    </Loaded>
  );
}
