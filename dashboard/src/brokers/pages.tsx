import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import type { BrokersQuery } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { StateBadge } from '../ui/badge.tsx';
import { present, words } from '../ui/format.ts';
import { Snippet } from '../ui/snippet.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { QueueTable, SourceList } from './listings.tsx';
import { Brokers, BrokerXml } from './queries.ts';

type Broker = BrokersQuery['brokers'][number];

const VENDORS: Record<Broker['kind'], string> = { ARTEMIS: 'Artemis', RABBITMQ: 'RabbitMQ' };

export function Overview(): JSX.Element {
  const reading = useQuery(Brokers, {});
  return (
    <>
      <h1>Brokers</h1>
      <Loaded what="Brokers" reading={reading} pick={(data) => data.brokers}>
        {(brokers) =>
          brokers.length === 0 ? (
            <Empty>There is no broker that you may see. Brokers come from the gateway's configuration file.</Empty>
          ) : (
            brokers.map((broker) => (
              <section key={broker.name} class="card stack" aria-label={broker.name}>
                <header class="row">
                  <h2>
                    <a href={hrefOf({ view: 'broker', name: broker.name })}>{broker.name}</a>
                  </h2>
                  <Health broker={broker} />
                </header>
                <Troubles broker={broker} />
                <QueueTable broker={broker.name} first={5} />
              </section>
            ))
          )
        }
      </Loaded>
    </>
  );
}

export function BrokerPage({ name }: { name: string }): JSX.Element {
  const reading = useQuery(Brokers, {});
  const [search, setSearch] = useState('');
  return (
    <Loaded
      what={name}
      reading={reading}
      pick={(data) => data.brokers.find((broker) => broker.name === name)}
      ifAbsent={`There is no broker "${name}" that you may see.`}
    >
      {(broker) => (
        <>
          <header class="row">
            <h1>{name}</h1>
            <Health broker={broker} />
            <input
              type="search"
              aria-label="Search by name"
              placeholder="Search by name"
              onChange={(event) => setSearch(event.currentTarget.value)}
            />
          </header>
          <Troubles broker={broker} />
          <section class="card stack" aria-label="Queues">
            <h2>Queues, deepest first</h2>
            <QueueTable broker={name} first={50} search={search} />
          </section>
          <SourceList broker={name} title={broker.kind === 'ARTEMIS' ? 'Addresses' : 'Exchanges'} search={search} />
          {broker.kind === 'ARTEMIS' && <WholeXml broker={name} />}
        </>
      )}
    </Loaded>
  );
}

function Health({ broker }: { broker: Broker }): JSX.Element {
  const nodes = broker.brokerNodes.map(({ name, active, health }) => {
    const notes = present(active === false && 'standby', health.state !== 'UP' && words(health.state));
    return notes.length > 0 ? `${name} (${notes.join(', ')})` : name;
  });
  return (
    <>
      <StateBadge state={broker.health.state} />
      <span class="muted grow">
        {VENDORS[broker.kind]} {broker.version} · {nodes.length === 1 ? 'node' : 'nodes'} {nodes.join(', ')}
      </span>
    </>
  );
}

function Troubles({ broker: { health, warnings } }: { broker: Broker }): JSX.Element {
  return (
    <>
      {present(health.detail, ...warnings).map((text) => (
        <Notice key={text} tone="warn">
          {text}
        </Notice>
      ))}
    </>
  );
}

/** Read only once it is opened. */
function WholeXml({ broker }: { broker: string }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="card" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>broker.xml for all diverts, and the settings that Tapline owns</summary>
      {isOpen && <XmlDocument broker={broker} />}
    </details>
  );
}

function XmlDocument({ broker }: { broker: string }): JSX.Element {
  const reading = useQuery(BrokerXml, { broker }, { polls: false });
  return (
    <Loaded
      what="broker.xml"
      reading={reading}
      pick={(data) => (data.broker && 'brokerXml' in data.broker ? data.broker.brokerXml : null)}
    >
      {(xml) => <Snippet label="broker.xml" text={xml} />}
    </Loaded>
  );
}
