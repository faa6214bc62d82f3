import type { JSX } from 'preact';
import { Health, Troubles } from '../brokers/health.tsx';
import { QueueTable } from '../brokers/listings.tsx';
import { useBrokers } from '../brokers/use-brokers.ts';
import { hrefOf } from '../routes.ts';
import { Empty, Loaded } from '../ui/states.tsx';
import { Attention } from './attention.tsx';

export function Page(): JSX.Element {
  const reading = useBrokers();
  return (
    <>
      <h1>Overview</h1>
      <Loaded what="Brokers" reading={reading} pick={(brokers) => brokers}>
        {(brokers) =>
          brokers.length === 0 ? (
            <Empty>There is no broker that you may see. Brokers come from the gateway's configuration file.</Empty>
          ) : (
            <>
              <Attention brokers={brokers} />
              {brokers.map((broker) => (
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
              ))}
            </>
          )
        }
      </Loaded>
    </>
  );
}
