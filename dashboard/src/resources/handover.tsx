import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { mutate, type Refusal } from '../api/mutate.ts';
import { graphql } from '../generated/gql.ts';
import type { HazardCode, OwnedFragment, ReleasableKind } from '../generated/graphql.ts';
import { HazardList, isOutdated } from '../ui/hazards.tsx';
import { Preflight } from '../ui/preflight.tsx';
import { Notice } from '../ui/states.tsx';
import { KINDS } from './kinds.ts';
import { SetNotice } from './status.tsx';

const AdoptResource = graphql(`
  mutation AdoptResource($input: AdoptResourceInput!) { adoptResource(input: $input) { __typename ...Refusal } }
`);
const AdoptDivert = graphql(`
  mutation AdoptDivert($input: AdoptDivertInput!) { adoptDivert(input: $input) { __typename ...Refusal } }
`);
const Release = graphql(`
  mutation Release($input: ReleaseInput!) {
    release(input: $input) { __typename ...Refusal ... on ReleaseSuccess { hazards { ...HazardFacts } } }
  }
`);
const RemoveResource = graphql(`
  mutation RemoveResource($input: RemoveResourceInput!) {
    removeResource(input: $input) {
      __typename ...Refusal
      ... on RemoveResourceSuccess { pending { node } hazards { ...HazardFacts } }
    }
  }
`);

export interface HandoverProps {
  broker: string;
  kind: ReleasableKind;
  name: string;
  /** Closes the dialog or, with an outcome, shows that. */
  onDone(outcome?: ComponentChildren): void;
}

type OwnedProps = HandoverProps & { owned: OwnedFragment };

export function explainOutdated(refusal: Refusal): ComponentChildren {
  if (!isOutdated(refusal)) return;
  return (
    <Notice tone="bad">
      Somebody else has changed this in the meantime, so nothing was done. Cancel, look at it as it is now, and try
      again.
    </Notice>
  );
}

/** With `owned`, a divert's drift becomes its spec. */
export function Adoption({ broker, kind, name, owned, onDone }: HandoverProps & Partial<OwnedProps>): JSX.Element {
  const again = owned && { broker, name, reason: owned.reason, ifGeneration: owned.generation };
  const fresh = { broker, kind, name };
  async function apply(acceptHazards: HazardCode[]): Promise<Refusal | undefined> {
    const { failure } = await (again
      ? mutate(AdoptDivert, { input: { ...again, acceptHazards } })
      : mutate(AdoptResource, { input: fresh }));
    if (!failure) onDone();
    return failure;
  }
  return (
    <>
      <SetNotice set={owned?.set} />
      <Preflight
        change={again ? { adoptDivert: again } : { adoptResource: fresh }}
        verb="Adopt"
        apply={apply}
        explain={explainOutdated}
        describe={() => (
          <p>
            Nothing changes on the broker. Tapline records this {KINDS[kind].noun} as it is now, and watches it for
            drift.
          </p>
        )}
      />
    </>
  );
}

export function Releasing({ broker, kind, name, owned, onDone }: OwnedProps): JSX.Element {
  const [file, setFile] = useState<{ brokerXml?: string; problem?: string }>({});
  const input = { broker, kind, name, ifGeneration: owned.generation, brokerXml: file.brokerXml };

  async function choose({ currentTarget }: Event): Promise<void> {
    const [chosen] = (currentTarget as HTMLInputElement).files ?? [];
    try {
      const { readXml } = await import('../compare/read.ts');
      setFile({ brokerXml: chosen && (await readXml(chosen)) });
    } catch (error) {
      setFile({ problem: (error as Error).message });
    }
  }

  async function apply(acceptHazards: HazardCode[]): Promise<Refusal | undefined> {
    // Without the file that was meant, the runtime entry would stay.
    if (file.problem) return { code: 'INVALID_INPUT', message: 'Choose a file that can be read, or none.' };
    const { success, failure } = await mutate(Release, { input: { ...input, acceptHazards } });
    if (failure) return failure;
    onDone(
      <>
        <Notice tone="good">Released. It stays on the broker.</Notice>
        <HazardList hazards={success.hazards} />
      </>,
    );
  }

  return (
    <>
      <p>Tapline forgets this {KINDS[kind].noun}, and leaves it working on the broker.</p>
      <SetNotice set={owned.set} />
      {KINDS[kind].isUnlisted && (
        <label>
          The broker.xml that holds it now, if any
          <input type="file" onChange={choose} />
          <small class="muted">
            Deploy the file first. Without it, the runtime entry stays, and hides the file's entry and its later edits.
          </small>
        </label>
      )}
      {file.problem && <Notice tone="bad">{file.problem}</Notice>}
      <Preflight change={{ release: input }} verb="Release" apply={apply} explain={explainOutdated} />
    </>
  );
}

export function Removal({ owned: { id, generation, set }, onDone }: OwnedProps): JSX.Element {
  const input = { id, ifGeneration: generation };
  async function apply(acceptHazards: HazardCode[]): Promise<Refusal | undefined> {
    const { success, failure } = await mutate(RemoveResource, { input: { ...input, acceptHazards } });
    if (failure) return failure;
    const nodes = [...new Set(success.pending.map(({ node }) => node))].join(', ');
    onDone(
      <>
        {nodes ? (
          <Notice tone="warn">The removal is recorded, and not yet finished on {nodes}. Its state says why.</Notice>
        ) : (
          <Notice tone="good">Removed.</Notice>
        )}
        <HazardList hazards={success.hazards} />
      </>,
    );
  }
  return (
    <>
      <SetNotice set={set} />
      <Preflight
        change={{ removeResource: input }}
        verb="Remove"
        isDanger
        worksUnplanned
        apply={apply}
        explain={explainOutdated}
      />
    </>
  );
}
