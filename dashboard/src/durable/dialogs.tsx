import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { mutate, type Refusal } from '../api/mutate.ts';
import { graphql } from '../generated/gql.ts';
import type { DurableRowFragment, SeekTarget } from '../generated/graphql.ts';
import { Dialog } from '../ui/dialog.tsx';
import { plural } from '../ui/format.ts';
import { Confirmation } from '../ui/hazards.tsx';
import { CheckField, MomentField, type Option, SelectField, TextField } from '../ui/labelled.tsx';
import { Notice } from '../ui/states.tsx';

const SeekDurable = graphql(`
  mutation SeekDurable($input: SeekDurableSubscriptionInput!) {
    seekDurableSubscription(input: $input) { __typename ...Refusal }
  }
`);

const RemoveDurable = graphql(`
  mutation RemoveDurable($input: RemoveDurableSubscriptionInput!) {
    removeDurableSubscription(input: $input) { __typename ...Refusal }
  }
`);

const PLACES: Option[] = [
  ['OLDEST', 'The oldest stored message'],
  ['NOW', 'Now'],
  ['time', 'A time'],
  ['cursor', 'Just after a cursor'],
];

interface Props {
  tap: string;
  subscription: DurableRowFragment;
  onClose(): void;
}

export function SeekDialog({ tap, subscription, onClose }: Props): JSX.Element {
  const { name, principal, attached, backlog } = subscription;
  const [place, setPlace] = useState('OLDEST');
  const [time, setTime] = useState('');
  const [cursor, setCursor] = useState('');
  const targets: Record<string, SeekTarget> = {
    OLDEST: { start: 'OLDEST' },
    NOW: { start: 'NOW' },
    ...(time && { time: { time } }),
    ...(cursor.trim() && { cursor: { cursor: cursor.trim() } }),
  };
  const to = targets[place];

  async function seek(): Promise<Refusal | undefined> {
    const { failure } = await mutate(SeekDurable, { input: { tap, name, principal, to: to as SeekTarget } });
    if (!failure) onClose();
    return failure;
  }

  return (
    <Dialog title={`Seek the subscription ${name}`} onClose={onClose}>
      <div class="fields">
        <SelectField label="Go on from" value={place} options={PLACES} onInput={setPlace} />
        {place === 'time' && <MomentField label="Captured at or after" value={time} onInput={setTime} />}
        {place === 'cursor' && <TextField label="Cursor" value={cursor} onInput={setCursor} />}
      </div>
      <Notice tone="warn">
        {place === 'NOW' && `Its reader will never get the backlog of ${plural(backlog, 'message')}.`}
        {place === 'OLDEST' && 'Its reader gets every stored message, also those that it has handled.'}
        {(place === 'time' || place === 'cursor') &&
          'A move back gives its reader messages again. A move forward skips messages, without a gap.'}
      </Notice>
      {attached && <Notice tone="bad">A reader is attached. Stop it first.</Notice>}
      <Confirmation hazards={to && !attached ? [] : undefined} verb="Seek" apply={seek} />
    </Dialog>
  );
}

export function RemoveDialog({ tap, subscription, onClose }: Props): JSX.Element {
  const { name, principal, attached, backlog } = subscription;
  const [force, setForce] = useState(false);

  async function remove(): Promise<Refusal | undefined> {
    const { failure } = await mutate(RemoveDurable, { input: { tap, name, principal, force } });
    if (!failure) onClose();
    return failure;
  }

  return (
    <Dialog title={`Remove the subscription ${name}`} onClose={onClose}>
      <Notice tone="warn">
        {principal} loses its position, with a backlog of {plural(backlog, 'message')}. A reader that comes back starts
        afresh.
      </Notice>
      {attached && <CheckField label="Also end the reader that is attached" value={force} onInput={setForce} />}
      <Confirmation hazards={attached && !force ? undefined : []} verb="Remove" isDanger apply={remove} />
    </Dialog>
  );
}
