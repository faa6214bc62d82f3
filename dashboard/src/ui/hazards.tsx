import type { ComponentChildren, JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Refusal } from '../api/mutate.ts';
import { refreshQueries } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { HazardCode, HazardFactsFragment, HazardSeverity } from '../generated/graphql.ts';
import { Badge, type Tone } from './badge.tsx';
import { CloseButton, whileBusy } from './dialog.tsx';
import { words } from './format.ts';
import { Prose } from './prose.tsx';
import { Notice } from './states.tsx';

graphql(`
  fragment HazardFacts on Hazard { code severity message }
  fragment Refusal on Failure { code message field hazards { ...HazardFacts } }
`);

type Hazard = HazardFactsFragment;

const TONES: Record<HazardSeverity, Tone> = { BLOCKING: 'bad', HARMFUL: 'warn', NOTICE: 'plain' };

interface ListProps {
  hazards: readonly Hazard[];
  accepted?: readonly HazardCode[];
  /** Without it, nothing can be accepted. */
  onToggle?(code: HazardCode): void;
}

export function HazardList({ hazards, accepted = [], onToggle }: ListProps): JSX.Element {
  return (
    <>
      {hazards.map(({ code, severity, message }) => (
        <div key={code + message} class={`notice ${TONES[severity]}`}>
          <Badge tone={TONES[severity]}>{words(severity)}</Badge> <Prose text={message} />
          {severity === 'HARMFUL' && onToggle && (
            <label class="check">
              <input type="checkbox" checked={accepted.includes(code)} onChange={() => onToggle(code)} /> Accept {code}
            </label>
          )}
        </div>
      ))}
    </>
  );
}

/** The API words this for programs. The change in between may be the user's own, if its answer was lost. */
export function isOutdated({ code, field }: Refusal): boolean {
  return code === 'CONFLICT' && field === 'ifGeneration';
}

export function RefusalNotice({ refusal }: { refusal: Refusal }): JSX.Element {
  return (
    <Notice tone="bad">
      {isOutdated(refusal) ? 'This has changed since you opened it.' : <Prose text={refusal.message} />}
    </Notice>
  );
}

export interface ConfirmationProps {
  /** Those of the plan. While it is undefined, there is nothing to confirm. */
  hazards: readonly Hazard[] | undefined;
  verb: string;
  isDanger?: boolean;
  /** Makes the change, and resolves with why it failed, if it did. */
  apply(acceptHazards: HazardCode[]): Promise<Refusal | undefined>;
  /** Shows a refusal in other words, or with a way on. */
  explain?(refusal: Refusal): ComponentChildren;
  children?: ComponentChildren;
}

/** The end of a dialog: makes its change once each harmful hazard has been accepted. */
export function Confirmation(props: ConfirmationProps): JSX.Element {
  const { hazards, verb, isDanger, apply, explain, children } = props;
  const [accepted, setAccepted] = useState<HazardCode[]>([]);
  const [refusal, setRefusal] = useState<Refusal>();
  const isBusy = useRef(false);
  // The change itself may find a hazard that its plan did not.
  const found = refusal?.code === 'CONFIRMATION_REQUIRED' ? (refusal.hazards ?? []) : [];
  const all = hazards && [...hazards, ...found.filter(({ code }) => hazards.every((each) => each.code !== code))];
  const isClear = all?.every(
    ({ code, severity }) => severity === 'NOTICE' || (severity === 'HARMFUL' && accepted.includes(code)),
  );

  async function confirm({ currentTarget }: Event): Promise<void> {
    if (isBusy.current) return;
    isBusy.current = true;
    setRefusal(await whileBusy(currentTarget as Element, () => apply(accepted)));
    isBusy.current = false;
    // After a refusal the plan is read again, and what it then finds has to be accepted anew.
    setAccepted([]);
    refreshQueries();
  }

  const toggle = (code: HazardCode): void =>
    setAccepted(accepted.includes(code) ? accepted.filter((other) => other !== code) : [...accepted, code]);

  return (
    <>
      <HazardList hazards={all ?? []} accepted={accepted} onToggle={toggle} />
      {children}
      {found.length > 0 && <Notice tone="bad">Nothing was changed, as a hazard has to be accepted first.</Notice>}
      {refusal && found.length === 0 && (explain?.(refusal) ?? <RefusalNotice refusal={refusal} />)}
      <footer class="actions">
        <CloseButton>Cancel</CloseButton>
        <button type="button" class={isDanger ? 'danger' : 'primary'} disabled={!isClear} onClick={confirm}>
          {verb}
        </button>
      </footer>
    </>
  );
}
