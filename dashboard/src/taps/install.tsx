import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import type { BrokerKindsQuery, InstallTapInput } from '../generated/graphql.ts';
import { useHasRole } from '../role.ts';
import { hrefOf, navigate, type Source } from '../routes.ts';
import { CloseButton, Dialog } from '../ui/dialog.tsx';
import { isOutdated } from '../ui/hazards.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { BrokerKinds } from './broker-kinds.ts';
import { Installation, Resumption } from './installation.tsx';
import { useTapRecord, WayOut } from './record.tsx';
import { listOf } from './spelling.ts';
import './install.css';

const HOUR_MS = 3_600_000;

interface ButtonProps {
  label: string;
  source?: Source;
  isPrimary?: boolean;
}

export function InstallButton({ label, source, isPrimary }: ButtonProps): JSX.Element | null {
  const [isOpen, setOpen] = useState(false);
  if (!useHasRole('OPERATOR')) return null;
  return (
    <>
      <button type="button" class={isPrimary ? 'primary' : undefined} onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen && <InstallDialog source={source} onClose={() => setOpen(false)} />}
    </>
  );
}

function InstallDialog({ source, onClose }: { source?: Source; onClose(): void }): JSX.Element {
  const reading = useQuery(BrokerKinds, {}, { polls: false });
  const [input, setInput] = useState<InstallTapInput>();
  const [isResuming, setResuming] = useState(false);

  function show(name: string): void {
    onClose();
    navigate({ view: 'tap', name });
  }

  if (input && isResuming) {
    return (
      <Dialog title={`Install the tap ${input.name} again`} onClose={onClose}>
        <Resumption name={input.name} onInstalled={() => show(input.name)} />
      </Dialog>
    );
  }
  return (
    <Dialog title="Install a tap" onClose={onClose}>
      <Loaded what="Brokers" reading={reading} pick={(data) => data.brokers}>
        {(brokers) => <TapForm brokers={brokers} source={source} isChecked={input !== undefined} onInput={setInput} />}
      </Loaded>
      {!reading.data && <WayOut reading={reading} />}
      {input && (
        <Installation
          input={input}
          verb="Install"
          onInstalled={() => show(input.name)}
          explain={(refusal) =>
            isOutdated(refusal) ? (
              <NameTaken name={input.name} onResume={() => setResuming(true)} onLeave={onClose} />
            ) : undefined
          }
        >
          <p class="muted">A tap stays on the broker, over restarts, until it is removed.</p>
        </Installation>
      )}
    </Dialog>
  );
}

function NameTaken({ name, onResume, onLeave }: { name: string; onResume(): void; onLeave(): void }): JSX.Element {
  const tap = useTapRecord(name).reading.data?.tap;
  const isStopped = tap?.status.state === 'STOPPED';
  return (
    <>
      <Notice tone="bad">
        There is a tap "{name}" already.{' '}
        {tap && `It is on ${tap.address || 'the default exchange'} of ${tap.brokerName}`}
        {isStopped
          ? ', and is stopped. You can install it again, with its own settings in place of these.'
          : tap && '.'}
      </Notice>
      <p class="row">
        {isStopped && (
          <button type="button" onClick={onResume}>
            Install it again
          </button>
        )}
        <a href={hrefOf({ view: 'tap-settings', name })} onClick={onLeave}>
          Open its settings
        </a>
      </p>
    </>
  );
}

interface FormProps extends BrokerKindsQuery {
  source?: Source;
  isChecked: boolean;
  /** An edit gives undefined, so that only what was checked can be installed. */
  onInput(input: InstallTapInput | undefined): void;
}

function TapForm({ brokers, source, isChecked, onInput }: FormProps): JSX.Element {
  const [broker, setBroker] = useState(source?.broker ?? brokers[0]?.name);
  const isRabbit = brokers.find(({ name }) => name === broker)?.kind === 'RABBITMQ';
  const firstField = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => firstField.current?.focus(), []);

  function submit(event: Event): void {
    event.preventDefault();
    onInput(inputOf(new FormData(event.currentTarget as HTMLFormElement)));
  }

  return (
    <form class="fields" onSubmit={submit} onInput={() => onInput(undefined)}>
      <label>
        Tap name
        <input ref={firstField} name="name" required maxLength={200} defaultValue={source?.name.toLowerCase()} />
      </label>
      <label>
        Broker
        <select name="broker" required value={broker} onInput={(event) => setBroker(event.currentTarget.value)}>
          {brokers.map(({ name }) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <label>
        {isRabbit ? 'Exchange' : 'Address'}
        <input name="source" required defaultValue={source?.name === '' ? 'amq.default' : source?.name} />
      </label>
      {isRabbit && (
        <label>
          Vhost
          <input name="vhost" required defaultValue={source?.vhost ?? '/'} />
        </label>
      )}
      <label key={isRabbit}>
        {isRabbit ? 'Binding keys, separated by commas' : 'Filter on the broker'}
        <input name="selection" placeholder={isRabbit ? "Follow production's" : "Optional, such as region = 'EU'"} />
      </label>
      <label>
        Remove it
        <select name="hours">
          <option value="">When I say so</option>
          <option value="1">In an hour</option>
          <option value="24">In a day</option>
          <option value="168">In a week</option>
        </select>
      </label>
      <label>
        Reason
        <input name="reason" placeholder="Optional, for whoever finds it" />
      </label>
      <details class="first-mask">
        <summary>Mask sensitive data</summary>
        <div class="fields">
          <label>
            Headers to mask
            <textarea name="maskHeaders" rows={2} placeholder="Such as authorization" />
          </label>
          <label>
            Body paths to mask
            <textarea name="maskPaths" rows={2} placeholder="Such as card.number" />
          </label>
        </div>
        <label class="check">
          <input type="checkbox" name="dropBodies" /> Store no bodies
        </label>
        <p class="muted">With paths, a body that cannot be decoded is not stored. Decoding is in the tap's settings.</p>
      </details>
      <footer class="actions" hidden={isChecked}>
        <CloseButton>Cancel</CloseButton>
        <button type="submit" class="primary">
          Run preflight
        </button>
      </footer>
    </form>
  );
}

function inputOf(form: FormData): InstallTapInput {
  const field = (name: string): string => String(form.get(name) ?? '').trim();
  return {
    broker: String(form.get('broker')),
    name: field('name'),
    source: form.has('vhost')
      ? { rabbitmq: { vhost: field('vhost'), exchange: field('source'), bindingKeys: listOf(field('selection')) } }
      : { artemis: { address: field('source'), filter: field('selection') || undefined } },
    mask: {
      headers: listOf(field('maskHeaders')),
      jsonPaths: listOf(field('maskPaths')),
      dropBodies: form.has('dropBodies'),
    },
    reason: field('reason') || undefined,
    removeAt: field('hours') ? new Date(Date.now() + Number(field('hours')) * HOUR_MS).toISOString() : undefined,
    // An install replaces a whole spec, so this form must never hit a tap that exists.
    ifGeneration: 0,
  };
}
