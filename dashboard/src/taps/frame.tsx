import type { ComponentChildren, JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { TapDetailsFragment } from '../generated/graphql.ts';
import { useHasRole } from '../role.ts';
import { hrefOf, type View } from '../routes.ts';
import { StateBadge } from '../ui/badge.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { dateTime, plural, present, size } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { Resumption } from './installation.tsx';
import { RateChart } from './rate-chart.tsx';
import { RemoveDialog } from './remove.tsx';
import { spellList } from './spelling.ts';

const TapPageQuery = graphql(`
  query TapPage($name: String!) { tap(name: $name) { ...TapDetails } }
  fragment TapDetails on Tap {
    id name brokerName address generation reason
    status { state detail hazards { code message } }
    storage { messages bytes }
    rates(last: "10m", step: "10s") { buckets { ...Bucket } }
    spec {
      removeAt
      source { artemis { address filter } rabbitmq { vhost exchange bindingKeys keepBuffer } }
      mask { headers jsonPaths dropBodies }
    }
  }
`);

type Tap = TapDetailsFragment;
type Action = 'remove' | 'resume';

interface Props {
  name: string;
  /** The tab that is open. */
  view: View;
  children(tap: Tap): ComponentChildren;
}

/** A tap's heading, state and tabs, around one of its pages. */
export function TapFrame({ name, view, children }: Props): JSX.Element {
  const reading = useQuery(TapPageQuery, { name });
  const mayChange = useHasRole('OPERATOR');
  const [action, setAction] = useState<Action>();
  // A reading that fails must not take the tail away, with its rows and its cursor.
  const known = useRef<Tap | null | undefined>(null);
  if (reading.data?.tap || !reading.problem) known.current = reading.data?.tap;
  const tap = known.current;
  const close = (): void => setAction(undefined);
  return (
    <>
      <Loaded what={name} reading={reading} pick={(data) => data.tap} ifAbsent={`There is no tap "${name}".`}>
        {(tap) => <Summary tap={tap} hasChart={view === 'tap'} onAction={setAction} />}
      </Loaded>
      {tap && (
        <Tabs
          label="Tap"
          current={view}
          tabs={[
            ['Live', { view: 'tap', name }],
            ['History', { view: 'history', name }],
            ['Subscriptions', { view: 'subscriptions', name }],
            ['Replay', { view: 'replay', name }],
            ['Settings', { view: 'tap-settings', name }],
          ]}
        />
      )}
      {tap && children(tap)}
      {mayChange && action === 'remove' && <RemoveDialog name={name} onClose={close} />}
      {mayChange && action === 'resume' && (
        <Dialog title={`Install the tap ${name} again`} onClose={close}>
          <Resumption name={name} onInstalled={close} />
        </Dialog>
      )}
    </>
  );
}

function Summary({
  tap,
  hasChart,
  onAction,
}: {
  tap: Tap;
  hasChart: boolean;
  onAction(action: Action): void;
}): JSX.Element {
  const { name, brokerName: broker, address, status, storage, spec } = tap;
  const mayChange = useHasRole('OPERATOR');
  const isStopped = status.state === 'STOPPED';
  const unmatched = status.hazards.find(({ code }) => code === 'MASK_UNMATCHED');
  const facts = present(
    spec.source.artemis?.filter ?? spellList(spec.source.rabbitmq?.bindingKeys, ', '),
    storage && `${plural(storage.messages, 'message')} stored, ${size(storage.bytes)}`,
    spec.removeAt && !isStopped && `to be removed at ${dateTime(spec.removeAt)}`,
    tap.reason,
  );
  return (
    <>
      <header class="row">
        <h1>{name}</h1>
        <StateBadge state={status.state} />
        <span class="muted grow">
          <a href={hrefOf({ view: 'routing', broker, name: address, vhost: spec.source.rabbitmq?.vhost })}>
            {address || 'the default exchange'}
          </a>{' '}
          on {[broker, ...facts].join(' · ')}
        </span>
        {mayChange && isStopped && (
          <button type="button" onClick={() => onAction('resume')}>
            Install again
          </button>
        )}
        {mayChange && (
          <button type="button" onClick={() => onAction('remove')}>
            Remove tap
          </button>
        )}
      </header>
      {status.detail && (
        <Notice tone="warn">
          <Prose text={status.detail} />
        </Notice>
      )}
      {unmatched && (
        <Notice tone="warn">
          <Prose text={unmatched.message} />
        </Notice>
      )}
      {hasChart && tap.rates && <RateChart buckets={tap.rates.buckets} />}
    </>
  );
}
