import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { mutate, type Refusal } from '../api/mutate.ts';
import { graphql } from '../generated/gql.ts';
import type { HazardCode, RemovalFragment } from '../generated/graphql.ts';
import { CloseButton, Dialog } from '../ui/dialog.tsx';
import { plural, words } from '../ui/format.ts';
import { CheckField } from '../ui/labelled.tsx';
import { Preflight } from '../ui/preflight.tsx';
import { Notice } from '../ui/states.tsx';
import { explainOutdated, type TapRecord, WithRecord } from './record.tsx';

const RemoveTap = graphql(`
  mutation RemoveTap($input: RemoveTapInput!) {
    removeTap(input: $input) { __typename ...Removal ...Refusal }
  }
  fragment Removal on RemoveTapSuccess { removed { kind name node } pending { kind name node } }
`);

export function RemoveDialog({ name, onClose }: { name: string; onClose(): void }): JSX.Element {
  return (
    <Dialog title={`Remove the tap ${name}`} onClose={onClose}>
      <WithRecord name={name}>{(tap, renew) => <Removal tap={tap} renew={renew} />}</WithRecord>
    </Dialog>
  );
}

function Removal({ tap, renew }: { tap: TapRecord; renew(): void }): JSX.Element {
  const [deleteMessages, setDeleteMessages] = useState(false);
  const [removal, setRemoval] = useState<RemovalFragment>();
  const input = { name: tap.name, ifGeneration: tap.generation, deleteMessages };

  async function remove(acceptHazards: HazardCode[]): Promise<Refusal | undefined> {
    const { success, failure } = await mutate(RemoveTap, { input: { ...input, acceptHazards } });
    setRemoval(success);
    return failure;
  }

  if (removal) return <Outcome {...removal} />;
  return (
    <>
      <CheckField
        label="Also delete its stored messages for good, and free its name"
        value={deleteMessages}
        onInput={setDeleteMessages}
      />
      <Preflight
        change={{ removeTap: input }}
        verb="Remove"
        isDanger
        worksUnplanned
        apply={remove}
        explain={explainOutdated(renew)}
      />
    </>
  );
}

function Outcome({ removed, pending }: RemovalFragment): JSX.Element {
  return (
    <>
      <Notice tone={pending.length === 0 ? 'good' : 'plain'}>
        Removed {plural(removed.length, 'object')} from the broker.
      </Notice>
      <Objects objects={removed} />
      {pending.length > 0 && (
        <Notice tone="warn">
          Not yet seen gone: {plural(pending.length, 'object')}. A running gateway removes them as soon as it can.
        </Notice>
      )}
      <Objects objects={pending} />
      <footer class="actions">
        <CloseButton>Close</CloseButton>
      </footer>
    </>
  );
}

function Objects({ objects }: { objects: RemovalFragment['removed'] }): JSX.Element {
  return (
    <ul class="objects">
      {objects.map(({ kind, name, node }) => (
        <li key={`${kind} ${name} ${node}`}>
          {words(kind)} <code>{name}</code> on {node}
        </li>
      ))}
    </ul>
  );
}
