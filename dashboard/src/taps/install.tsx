import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { mutate, type Refusal } from '../api/mutate.ts';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { BrokerKindsQuery, HazardCode, InstallTapInput } from '../generated/graphql.ts';
import { useHasRole } from '../role.ts';
import { hrefOf, type Source } from '../routes.ts';
import { CloseButton, Dialog } from '../ui/dialog.tsx';
import { Preflight } from '../ui/preflight.tsx';
import { Loaded } from '../ui/states.tsx';

const BrokerKinds = graphql(`query BrokerKinds { brokers { name kind } }`);

const InstallTap = graphql(`
  mutation InstallTap($input: InstallTapInput!) {
    installTap(input: $input) { __typename ...Refusal }
  }
`);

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
  return (
    <Dialog title="Install a tap" onClose={onClose}>
      <Loaded what="Brokers" reading={reading} pick={(data) => data.brokers}>
        {(brokers) => <TapForm brokers={brokers} source={source} isChecked={input !== undefined} onInput={setInput} />}
      </Loaded>
      {input && <Installation input={input} onInstalled={onClose} />}
    </Dialog>
  );
}

export function Installation({ input, onInstalled }: { input: InstallTapInput; onInstalled(): void }): JSX.Element {
  async function install(acceptHazards: HazardCode[]): Promise<Refusal | undefined> {
    const { failure } = await mutate(InstallTap, { input: { ...input, acceptHazards } });
    if (failure) return failure;
    onInstalled();
    location.hash = hrefOf({ view: 'tap', name: input.name });
  }
  return (
    <Preflight change={{ installTap: input }} verb="Install" apply={install}>
      <p class="muted">A tap stays on the broker, over restarts, until it is removed.</p>
    </Preflight>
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
  const field = (name: string): string => String(form.get(name) ?? '');
  const selection = field('selection').trim() || undefined;
  const bindingKeys = selection?.split(',').map((key) => key.trim());
  return {
    broker: field('broker'),
    name: field('name'),
    source: form.has('vhost')
      ? { rabbitmq: { vhost: field('vhost'), exchange: field('source'), bindingKeys } }
      : { artemis: { address: field('source'), filter: selection } },
    reason: field('reason') || undefined,
    removeAt: field('hours') ? new Date(Date.now() + Number(field('hours')) * HOUR_MS).toISOString() : undefined,
    // An install replaces a whole spec, so this form must never hit a tap that exists.
    ifGeneration: 0,
  };
}
