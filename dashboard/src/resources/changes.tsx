import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import type { OwnedFragment, ReleasableKind } from '../generated/graphql.ts';
import { useHasRole } from '../role.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/states.tsx';
import type { Input } from './draft.ts';
import { Adoption, explainOutdated, Releasing, Removal } from './handover.tsx';
import { type Base, CancelOnly, InstallForm, InstallPlan, type InstallProps } from './install.tsx';
import { KINDS, type Named, titleOf } from './kinds.ts';
import { OwnedRecord } from './operations.ts';
import { ChangedValues } from './status.tsx';
import './resources.css';

/** `owned` is the record as the user saw it. */
export type Change = { kind: ReleasableKind } & (
  | { verb: 'New'; input?: Input }
  | { verb: 'Adopt'; name: string; owned?: OwnedFragment }
  | { verb: 'Edit' | 'Put back' | 'Release' | 'Remove'; name: string; owned: OwnedFragment }
);

const Begin = createContext<(change: Change) => void>(() => {});

interface Props {
  broker: string;
  /** Called for what was installed or adopted. */
  onOwned?(resource: Named): void;
  children: ComponentChildren;
}

/** Holds the dialog of a page's `ChangeButton`s, so that it outlasts the row or card that opened it. */
export function Changes({ broker, onOwned, children }: Props): JSX.Element {
  const [change, setChange] = useState<Change>();
  return (
    <Begin.Provider value={setChange}>
      {children}
      {change && (
        <ChangeDialog broker={broker} change={change} onOwned={onOwned} onClose={() => setChange(undefined)} />
      )}
    </Begin.Provider>
  );
}

interface ButtonProps {
  change: Change;
  class?: string;
  /** For a button among many alike. */
  'aria-label'?: string;
  children?: ComponentChildren;
}

export function ChangeButton({ change, children = change.verb, ...rest }: ButtonProps): JSX.Element | null {
  const begin = useContext(Begin);
  if (!useHasRole(KINDS[change.kind].role ?? 'OPERATOR')) return null;
  return (
    <button type="button" {...rest} onClick={() => begin(change)}>
      {children}
    </button>
  );
}

function ChangeDialog(props: Omit<Props, 'children'> & { change: Change; onClose(): void }): JSX.Element {
  const { broker, change, onOwned, onClose } = props;
  const { kind } = change;
  const [outcome, setOutcome] = useState<ComponentChildren>();
  const onDone = (shown?: ComponentChildren): void => (shown ? setOutcome(shown) : onClose());
  const installing: InstallProps = {
    broker,
    kind,
    onInstalled(name, changes) {
      onOwned?.({ kind, name });
      onDone(changes.length > 0 && <ChangedValues changes={changes} />);
    },
  };

  function content(): JSX.Element {
    if (change.verb === 'New')
      return <InstallForm {...installing} base={{ input: change.input ?? {}, generation: 0 }} />;
    if (change.verb === 'Adopt') {
      const adopted = (): void => installing.onInstalled(change.name, []);
      return <Adoption {...change} broker={broker} onDone={adopted} />;
    }
    if (change.verb === 'Release') return <Releasing {...change} broker={broker} onDone={onDone} />;
    if (change.verb === 'Remove') return <Removal {...change} broker={broker} onDone={onDone} />;
    const { name, verb, owned } = change;
    return (
      <Stored broker={broker} kind={kind} name={name}>
        {(base) =>
          verb === 'Edit' ? (
            <InstallForm {...installing} name={name} base={base} />
          ) : (
            <InstallPlan
              {...installing}
              input={base.input}
              generation={owned.generation}
              verb={verb}
              explain={explainOutdated}
            />
          )
        }
      </Stored>
    );
  }

  return (
    <Dialog
      title={`${change.verb} ${KINDS[kind].noun}${'name' in change ? ` ${titleOf(change)}` : ''}`}
      onClose={onClose}
    >
      {outcome ?? content()}
      {outcome && <CancelOnly>Close</CancelOnly>}
    </Dialog>
  );
}

interface StoredProps extends Named {
  broker: string;
  children(base: Base): JSX.Element;
}

/** Gives a record as it was first read. A later reading must not slip in under a form. */
function Stored({ children, ...variables }: StoredProps): JSX.Element {
  const reading = useQuery(OwnedRecord, variables, { polls: false });
  const base = useRef<Base | undefined>(undefined);
  const record = reading.data?.ownedResources.nodes[0];
  if (record?.installInput)
    base.current ??= { input: record.installInput as Input, generation: record.generation, set: record.set };
  if (base.current) return children(base.current);
  return (
    <>
      <Loaded
        what="Its spec"
        reading={reading}
        pick={() => null}
        ifAbsent="Tapline no longer owns it, or you may not read its spec."
      >
        {() => null}
      </Loaded>
      <CancelOnly />
    </>
  );
}
