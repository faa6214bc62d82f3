import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import type { ReplayMessagesInput, RoutingType, TapDetailsFragment } from '../generated/graphql.ts';
import { type PageProps, type Params, setParams } from '../routes.ts';
import { parseQuery } from '../tail/query.ts';
import { BrokerKinds } from '../taps/broker-kinds.ts';
import { amountOf, COUNT, rateOf } from '../taps/spelling.ts';
import { CheckField, MomentField, type Option, SelectField, TextField } from '../ui/labelled.tsx';
import { Notice } from '../ui/states.tsx';

const PAUSE_MS = 300;
const ROUTING_TYPES: Option[] = [
  ['', "The address's own"],
  ['ANYCAST', 'anycast'],
  ['MULTICAST', 'multicast'],
];
const RARER = ['from', 'through', 'messageId', 'correlationId', 'node', 'routingType', 'includeReplays'];

interface Props extends PageProps<'replay'> {
  tap: TapDetailsFragment;
  onPlan(input: ReplayMessagesInput): void;
}

/** Undefined if the rate or the cap is no number. An empty field stands for what its placeholder says. */
function inputOf(
  { name, brokerName, address, spec }: TapDetailsFragment,
  fields: Params,
): ReplayMessagesInput | undefined {
  const given = (field: string): string | undefined => fields[field]?.trim() || undefined;
  const perSecond = rateOf(given('perSecond') ?? '100');
  const maxMessages = amountOf(given('maxMessages') ?? '1000', COUNT);
  if (!perSecond || !maxMessages) return;
  const [source, to] = [spec.source.rabbitmq, given('to') ?? address];
  const conditions = ['capturedFrom', 'capturedBefore', 'messageId', 'correlationId'].filter(given);
  return {
    ...{ tap: name, from: given('from'), through: given('through'), perSecond, maxMessages },
    filter: {
      ...parseQuery(fields.q ?? '')?.filter,
      ...Object.fromEntries(conditions.map((field) => [field, given(field)])),
    },
    broker: given('broker') ?? brokerName,
    node: given('node'),
    to: source
      ? {
          rabbitmq: {
            exchange: to === 'amq.default' ? '' : to,
            vhost: given('vhost') ?? source.vhost,
            routingKey: given('routingKey'),
          },
        }
      : { artemis: { address: to, routingType: given('routingType') as RoutingType | undefined } },
    includeReplays: !!given('includeReplays'),
  };
}

/** Its fields are in the address, so that a colleague can check a replay first. */
export function ReplayForm({ route, tap, onPlan }: Props): JSX.Element {
  // Browsers limit how often the address may change, so what is typed goes there at each pause.
  const [typed, setTyped] = useState<Params>();
  useEffect(() => {
    if (!typed) return;
    const timer = setTimeout(() => {
      setParams(typed, { replace: true });
      setTyped((now) => (now === typed ? undefined : now));
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const fields: Params = { ...route, ...typed };
  const [hasRarer] = useState(RARER.some((field) => fields[field]));
  const input = inputOf(tap, fields);
  const query = parseQuery(fields.q ?? '');
  const source = tap.spec.source.rabbitmq;
  const brokers = (useQuery(BrokerKinds, {}, { polls: false }).data?.brokers ?? [])
    .filter(({ name, kind }) => name !== tap.brokerName && (kind === 'RABBITMQ') === !!source)
    .map(({ name }): Option => [name, name]);
  const of = (field: string) => ({
    value: fields[field],
    onInput: (text: string) => setTyped((others) => ({ ...others, [field]: text })),
  });

  function submit(event: Event): void {
    event.preventDefault();
    if (input) onPlan(input);
  }

  return (
    <form class="card stack" aria-label="New replay" onSubmit={submit}>
      <h2>Send stored messages again</h2>
      <h3>Which, if not all</h3>
      <div class="fields">
        <MomentField label="Captured from" {...of('capturedFrom')} />
        <MomentField label="Captured before" {...of('capturedBefore')} />
        <TextField label="Filter, as in the history" {...of('q')} placeholder="Such as region = EU" />
      </div>
      {query && <p class="muted">A message is sent if {query.meaning}.</p>}
      <h3>Where to, and how fast</h3>
      <div class="fields">
        <SelectField label="Broker" {...of('broker')} options={[['', tap.brokerName], ...brokers]} />
        <TextField label={source ? 'Exchange' : 'Address'} {...of('to')} placeholder={tap.address || 'amq.default'} />
        {source && <TextField label="Vhost" {...of('vhost')} placeholder={source.vhost} />}
        {source && <TextField label="Routing key" {...of('routingKey')} placeholder="Each message's own" />}
        <TextField label="Messages a second" {...of('perSecond')} placeholder="100" />
        <TextField label="Refuse more messages than" {...of('maxMessages')} placeholder="1,000" />
      </div>
      <details open={hasRarer}>
        <summary>Cursors, ids and more</summary>
        <div class="fields">
          <TextField label="Cursor of the first message" {...of('from')} placeholder="The oldest" />
          <TextField label="Cursor of the last message" {...of('through')} placeholder="The newest" />
          <TextField label="Message id" {...of('messageId')} />
          <TextField label="Correlation id" {...of('correlationId')} />
          <TextField label="Send through the node" {...of('node')} placeholder="For a cluster" />
          {!source && <SelectField label="Routing type" {...of('routingType')} options={ROUTING_TYPES} />}
        </div>
        <CheckField
          label="Also send the copies of earlier replays"
          value={!!fields.includeReplays}
          onInput={(isOn) => of('includeReplays').onInput(isOn ? 'yes' : '')}
        />
      </details>
      {!input && <Notice tone="bad">Write the rate like 0.5 or 1,000, and the limit like 1,000.</Notice>}
      <footer class="actions">
        <button type="submit" class="primary" disabled={!input}>
          Run preflight
        </button>
      </footer>
    </form>
  );
}
