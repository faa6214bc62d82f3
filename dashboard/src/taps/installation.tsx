import type { JSX } from 'preact';
import { mutate, type Refusal } from '../api/mutate.ts';
import { graphql } from '../generated/gql.ts';
import type { HazardCode, InstallTapInput } from '../generated/graphql.ts';
import { CloseButton } from '../ui/dialog.tsx';
import type { ConfirmationProps } from '../ui/hazards.tsx';
import { Preflight } from '../ui/preflight.tsx';
import { Notice } from '../ui/states.tsx';
import { explainOutdated, reinstallOf, WithRecord } from './record.tsx';

const InstallTap = graphql(`
  mutation InstallTap($input: InstallTapInput!) {
    installTap(input: $input) { __typename ...Refusal }
  }
`);

interface Props extends Omit<ConfirmationProps, 'hazards' | 'apply'> {
  input: InstallTapInput;
  onInstalled(): unknown;
}

export function Installation({ input, onInstalled, ...rest }: Props): JSX.Element {
  async function install(accepted: HazardCode[]): Promise<Refusal | undefined> {
    // An earlier consent stays on record, also while its hazard is not there to be seen.
    const acceptHazards = [...accepted, ...[input.acceptHazards ?? []].flat()];
    const { failure } = await mutate(InstallTap, { input: { ...input, acceptHazards } });
    if (!failure) await onInstalled();
    return failure;
  }
  return <Preflight {...rest} change={{ installTap: input }} apply={install} />;
}

/** Installs a stopped tap again, with all that it had. */
export function Resumption({ name, onInstalled }: { name: string; onInstalled(): void }): JSX.Element {
  return (
    <WithRecord name={name}>
      {(tap, renew) =>
        tap.status.state === 'STOPPED' ? (
          <Installation
            input={reinstallOf(tap)}
            verb="Install"
            explain={explainOutdated(renew)}
            onInstalled={onInstalled}
          >
            <p class="muted">It keeps its settings and its stored messages, and goes on after a gap.</p>
          </Installation>
        ) : (
          <>
            <Notice>The tap is no longer stopped, so there is nothing to install.</Notice>
            <footer class="actions">
              <CloseButton>Close</CloseButton>
            </footer>
          </>
        )
      }
    </WithRecord>
  );
}
