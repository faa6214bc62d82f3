import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { TapDetailsFragment } from '../generated/graphql.ts';
import { useHasRole } from '../role.ts';
import type { PageProps } from '../routes.ts';
import { Dialog } from '../ui/dialog.tsx';
import { plural } from '../ui/format.ts';
import { Records } from '../ui/records.tsx';
import { Loaded, Loading, Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import {
  boundInWords,
  draftOf,
  type Edits,
  edited,
  type Field,
  holdsEdits,
  LABELS,
  lowersRetention,
  unreadBounds,
} from './draft.ts';
import { TapFrame } from './frame.tsx';
import { Installation } from './installation.tsx';
import { Preview } from './preview.tsx';
import { explainOutdated, reinstallOf, type TapRecord, useTapRecord } from './record.tsx';
import { FORMATS, SettingsFields } from './settings-fields.tsx';
import './settings.css';

interface Props {
  tap: TapDetailsFragment;
  /** Of the message to preview. */
  cursor: string | undefined;
}

export function Page({ route: { name, view, cursor } }: PageProps<'tap-settings'>): JSX.Element {
  return (
    <TapFrame name={name} view={view}>
      {(tap) => <Settings key={tap.id} tap={tap} cursor={cursor} />}
    </TapFrame>
  );
}

function Settings(props: Props): JSX.Element {
  const { reading, renew } = useTapRecord(props.tap.name);
  return (
    <Loaded what="Settings" reading={reading} pick={(data) => data.tap} ifAbsent="The tap has been deleted.">
      {(record) => <Editor {...props} record={record} renew={renew} />}
    </Loaded>
  );
}

/** Keeps only the user's edits, so that they can be laid over what somebody else has saved meanwhile. */
function Editor({ tap, cursor, record, renew }: Props & { record: TapRecord; renew(): Promise<void> }): JSX.Element {
  const mayChange = useHasRole('OPERATOR');
  const [edits, setEdits] = useState<Edits>({});
  const [step, setStep] = useState<'editing' | 'reviewing' | 'saved'>('editing');
  const unedited = reinstallOf(record);
  const present = draftOf(unedited, record.spec);
  const draft = { ...present, ...edits };
  const changed = (Object.keys(LABELS) as Field[]).filter((field) => draft[field] !== present[field]);
  const input = edited(unedited, draft, changed);
  const unread = unreadBounds(draft);
  const isBehind = changed.length === 0 && tap.generation > record.generation;
  useEffect(() => void (isBehind && renew()), [isBehind, tap.generation]);

  function edit(field: Field, text: string): void {
    setEdits(({ [field]: _, ...others }) => (text === present[field] ? others : { ...others, [field]: text }));
    setStep('editing');
  }

  function review(event: Event): void {
    event.preventDefault();
    setStep('reviewing');
  }

  async function finish(): Promise<void> {
    await renew();
    setEdits({});
    setStep('saved');
  }

  const deletes = lowersRetention(present, draft);
  const warnings = (
    <>
      {deletes && (
        <Notice tone="warn">
          A lower retention deletes the stored messages beyond it, for good.{' '}
          {tap.storage && `The tap has ${plural(tap.storage.messages, 'message')} now.`}
        </Notice>
      )}
      {changed.length > 0 && tap.status.state === 'STOPPED' && (
        <Notice tone="warn">The tap is stopped. Saving installs it on its broker again.</Notice>
      )}
    </>
  );

  return (
    <div class="tap-settings">
      <form class="stack" aria-label="Settings" onSubmit={review}>
        {!mayChange && <Notice>Changing and previewing these needs the role operator.</Notice>}
        <SettingsFields draft={draft} isRabbit={!!input.source.rabbitmq} isDisabled={!mayChange} onEdit={edit} />
        {mayChange && (
          <footer class="stack">
            {unread.length > 0 ? <Notice tone="bad">{unread.join(' ')}</Notice> : warnings}
            <div class="row">
              <span class="muted grow" role="status">
                {step === 'saved' ? 'Saved.' : changed.length > 0 && `${plural(changed.length, 'change')} not saved`}
              </span>
              <button type="button" disabled={changed.length === 0} onClick={() => setEdits({})}>
                Discard
              </button>
              <button type="submit" class="primary" disabled={changed.length === 0 || unread.length > 0}>
                Review changes
              </button>
            </div>
          </footer>
        )}
      </form>
      {mayChange && <Preview tap={tap} cursor={cursor} input={input} />}
      {mayChange && step === 'reviewing' && (
        <Dialog title={`Change the tap ${tap.name}`} onClose={() => setStep('editing')}>
          <Records
            label="Changes"
            rows={changed.map((field) => ({ field }))}
            columns={[
              ['Setting', ({ field }) => LABELS[field]],
              ['Now', ({ field }) => <Value field={field} text={present[field]} />],
              ['After', ({ field }) => <Value field={field} text={draft[field]} />, 'wide'],
            ]}
          />
          {warnings}
          <Installation
            input={input}
            verb="Save"
            isDanger={deletes}
            explain={(refusal) => {
              const notice = explainOutdated(renew)(refusal);
              return (
                notice && (
                  <UnlessSaved name={tap.name} edits={edits} onSaved={finish}>
                    {notice}
                  </UnlessSaved>
                )
              );
            }}
            onInstalled={finish}
          />
        </Dialog>
      )}
    </div>
  );
}

interface UnlessSavedProps {
  name: string;
  edits: Edits;
  onSaved(): void;
  children: ComponentChildren;
}

/** The change that came in between may be this very one, if its answer was lost. So it reads the tap again. */
function UnlessSaved({ name, edits, onSaved, children }: UnlessSavedProps): ComponentChildren {
  const { data, problem } = useTapRecord(name).reading;
  const tap = data?.tap;
  const isSaved = !!tap && tap.status.state !== 'STOPPED' && holdsEdits(draftOf(reinstallOf(tap), tap.spec), edits);
  useEffect(() => void (isSaved && onSaved()), [isSaved]);
  return isSaved || !(data || problem) ? <Loading /> : children;
}

function Value({ field, text }: { field: Field; text: string }): JSX.Element {
  if (!text) return <span class="muted">not set</span>;
  if (field === 'removeAt') return <Time at={text} />;
  if (field === 'schema') return <>{plural(text.length, 'character')}</>;
  const shown = field === 'format' ? FORMATS.find(([value]) => value === text)?.[1] : boundInWords(field, text);
  return <span class="lines">{shown ?? text}</span>;
}
