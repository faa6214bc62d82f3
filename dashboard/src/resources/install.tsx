import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { request } from '../api/client.ts';
import type { Refusal } from '../api/mutate.ts';
import { useQuery } from '../api/use-query.ts';
import type { ChangedValueFragment, ChangeInput, HazardCode, ReleasableKind } from '../generated/graphql.ts';
import type { Tone } from '../ui/badge.tsx';
import { CloseButton } from '../ui/dialog.tsx';
import { isOutdated } from '../ui/hazards.tsx';
import { Preflight } from '../ui/preflight.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { blankOf, Controls } from './controls.tsx';
import { type Field, type Input, inputOf, Mistake, merged } from './draft.ts';
import { KINDS, type Kind } from './kinds.ts';
import { install, OwnedRecord } from './operations.ts';
import { fieldsOf, InputTypes } from './shapes.ts';
import { SetNotice, Spec } from './status.tsx';

/** What a form starts from: a record, or with generation 0 the values to suggest. */
export interface Base {
  input: Input;
  generation: number;
  set?: string | null;
}

export interface InstallProps {
  broker: string;
  kind: ReleasableKind;
  onInstalled(name: string, changes: ChangedValueFragment[]): void;
}

interface PlanProps extends InstallProps {
  input: Input;
  generation: number;
  verb: string;
  explain?(refusal: Refusal): ComponentChildren;
}

export function InstallPlan({ broker, kind, input, generation, verb, explain, onInstalled }: PlanProps): JSX.Element {
  const { mutation } = KINDS[kind];
  const guarded = { ...input, broker, ifGeneration: generation };
  async function apply(accepted: HazardCode[]): Promise<Refusal | undefined> {
    // What was accepted before stays so, or a repair would wait for it.
    const acceptHazards = [...new Set([...((input.acceptHazards ?? []) as HazardCode[]), ...accepted])];
    const { success, failure } = await install(mutation, { ...guarded, acceptHazards });
    if (success) onInstalled(success.resource.name, success.changes ?? []);
    return failure;
  }
  return (
    <Preflight change={{ [mutation]: guarded } as unknown as ChangeInput} verb={verb} apply={apply} explain={explain} />
  );
}

/** The form of any kind, with its plan. `name` is the record's, for an edit. */
export function InstallForm(props: InstallProps & { base: Base; name?: string }): JSX.Element {
  const reading = useQuery(InputTypes, {}, { polls: false });
  return (
    <>
      <Loaded what="The form" reading={reading} pick={(data) => fieldsOf(data, KINDS[props.kind].mutation)}>
        {(fields) => <Form {...props} fields={fields} />}
      </Loaded>
      {!reading.data && <CancelOnly />}
    </>
  );
}

export function CancelOnly({ children = 'Cancel' }: { children?: string }): JSX.Element {
  return (
    <footer class="actions">
      <CloseButton>{children}</CloseButton>
    </footer>
  );
}

function Form({ fields, name, ...props }: Parameters<typeof InstallForm>[0] & { fields: Field[] }): JSX.Element {
  const { broker, kind } = props;
  const { noun, identity, fields: main, more = [], isUnlisted }: Kind = KINDS[kind];
  const shape = { kind: 'object', fields } as const;
  const [base, setBase] = useState(props.base);
  const [draft, setDraft] = useState(() => ({ ...(blankOf(shape) as Input), ...base.input }));
  const [checked, setChecked] = useState<Input>();
  const [note, setNote] = useState<{ tone: Tone; text: string }>();
  const [hasMore] = useState(more.some((key) => key in base.input));
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => form.current?.querySelector<HTMLElement>('input, select')?.focus(), []);
  // The button that had the focus is gone, and a long form would leave the answer out of sight.
  const answer = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!checked && !note) return;
    answer.current?.focus({ preventScroll: true });
    answer.current?.scrollIntoView();
  }, [checked, note]);
  const isNew = base.generation === 0;

  function edit(next: unknown): void {
    setDraft(next as Input);
    // Only what was checked can be installed.
    setChecked(undefined);
    setNote(undefined);
  }
  const controls = (names: string[]): JSX.Element => (
    <Controls
      fields={names.flatMap((key) => fields.filter((each) => each.name === key))}
      value={draft}
      onChange={edit}
    />
  );

  function submit(event: Event): void {
    event.preventDefault();
    try {
      setChecked(inputOf(shape, draft) as Input);
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      setNote({ tone: 'bad', text: error.message });
    }
  }

  async function catchUp(): Promise<void> {
    const { data, problem } = await request(OwnedRecord, { broker, kind, name: name ?? '' });
    if (!data) return setNote({ tone: 'bad', text: problem?.message ?? '' });
    const [record] = data.ownedResources.nodes;
    const theirs = record?.installInput as Input | undefined;
    const { input, clashes } = merged(base.input, checked as Input, theirs ?? base.input);
    edit(input);
    setBase({ input: theirs ?? base.input, generation: record?.generation ?? 0, set: record?.set });
    const lost = clashes.length > 0 ? ` You both changed ${clashes.join(', ')}, where yours replaces theirs.` : '';
    const text = record
      ? `This is the version of ${record.installedBy}, with your changes on top.${lost} Check it, and run the preflight again.`
      : `Tapline no longer owns this ${noun}. Installing makes it anew.`;
    setNote({ tone: lost ? 'warn' : 'plain', text });
  }

  function explain(refusal: Refusal): ComponentChildren {
    if (!isOutdated(refusal)) return;
    if (isNew) return <Notice tone="bad">Tapline owns this {noun} already. Edit that one, or name another.</Notice>;
    return (
      <Notice tone="bad">
        Somebody else has changed this {noun} since you opened it. Nothing of yours was saved.{' '}
        <button type="button" onClick={catchUp}>
          Load it, and keep my changes
        </button>
      </Notice>
    );
  }

  return (
    <>
      <form ref={form} class="stack" onSubmit={submit}>
        <SetNotice set={base.set} />
        {!isNew && <Spec input={Object.fromEntries(identity.map((key) => [key, draft[key]]))} />}
        {!isNew && main.length === 0 && (
          <p class="muted">These make the {noun} what it is. For others, make a new one.</p>
        )}
        <div class="fields">{controls([...(isNew ? identity : []), ...main, 'onDrift', 'reason'])}</div>
        {more.length > 0 && (
          <details open={hasMore}>
            <summary>More</summary>
            <div class="fields">{controls(more)}</div>
          </details>
        )}
        {isNew && !isUnlisted && <p class="muted">If the broker has this {noun} already, adopt it instead.</p>}
        <div ref={answer} class="answer" tabIndex={-1}>
          {note && <Notice tone={note.tone}>{note.text}</Notice>}
        </div>
        <footer class="actions" hidden={checked !== undefined}>
          <CloseButton>Cancel</CloseButton>
          <button type="submit" class="primary">
            Run preflight
          </button>
        </footer>
      </form>
      {checked && (
        <InstallPlan
          {...props}
          // Left out, a reason would stay.
          input={base.input.reason ? { reason: '', ...checked } : checked}
          generation={base.generation}
          verb={isNew ? 'Install' : 'Save'}
          explain={explain}
        />
      )}
    </>
  );
}
