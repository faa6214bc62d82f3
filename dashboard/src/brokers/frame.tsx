import type { ComponentChildren, JSX } from 'preact';
import { OwnedTroubles } from '../overview/owned.tsx';
import type { Route, View } from '../routes.ts';
import { Loaded } from '../ui/states.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { Health, Troubles } from './health.tsx';
import { type Broker, useBrokers } from './use-brokers.ts';

interface Props {
  name: string;
  /** The tab that is open. */
  view: View;
  children(broker: Broker): ComponentChildren;
}

/** A broker's heading, state and tabs, around one of its pages. */
export function BrokerFrame({ name, view, children }: Props): JSX.Element {
  const reading = useBrokers();
  const tabs: [string, Route][] = [
    ['Queues', { view: 'broker', name }],
    ['Routing and settings', { view: 'resources', name }],
    ['broker.xml', { view: 'compare', name }],
  ];
  return (
    <Loaded
      what={name}
      reading={reading}
      pick={(brokers) => brokers.find((broker) => broker.name === name)}
      ifAbsent={`There is no broker "${name}" that you may see.`}
    >
      {(broker) => (
        <>
          <header class="row">
            <h1>{name}</h1>
            <Health broker={broker} />
          </header>
          <Troubles broker={broker} />
          <OwnedTroubles broker={name} />
          <Tabs label="Broker" current={view} tabs={broker.kind === 'ARTEMIS' ? tabs : tabs.slice(0, -1)} />
          {children(broker)}
        </>
      )}
    </Loaded>
  );
}
