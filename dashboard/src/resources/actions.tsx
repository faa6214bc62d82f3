import type { JSX } from 'preact';
import type { OwnedFragment } from '../generated/graphql.ts';
import { ChangeButton } from './changes.tsx';
import { isMissing } from './status.tsx';

/** What can be done with a record, as far as the caller's role goes. A tap has pages of its own. */
export function Actions({ owned }: { owned: OwnedFragment }): JSX.Element | null {
  const { kind, name, status } = owned;
  if (kind === 'TAP') return null;
  const which = { kind, name, owned };
  const hasDrift = status.drift.length > 0;
  return (
    <span class="row">
      {(hasDrift || status.state === 'REMOVING') && (
        <ChangeButton class="primary" change={{ ...which, verb: 'Put back' }} />
      )}
      {hasDrift && kind === 'DIVERT' && !isMissing(owned) && (
        <ChangeButton change={{ ...which, verb: 'Adopt' }}>Keep the change</ChangeButton>
      )}
      <ChangeButton change={{ ...which, verb: 'Edit' }} />
      <ChangeButton change={{ ...which, verb: 'Release' }} />
      <ChangeButton change={{ ...which, verb: 'Remove' }} />
    </span>
  );
}
