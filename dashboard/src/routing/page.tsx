import type { JSX } from 'preact';
import { type Reading, useQuery } from '../api/use-query.ts';
import { hrefOf, type PageProps, type Source } from '../routes.ts';
import { InstallButton } from '../taps/install.tsx';
import { StateBadge } from '../ui/badge.tsx';
import { plural, present, words } from '../ui/format.ts';
import { Snippet } from '../ui/snippet.tsx';
import { Loaded, Notice, UnreadNodes } from '../ui/states.tsx';
import { AddressRouting, addressRouting } from './artemis.ts';
import { type Holding, Picture, type Routing } from './picture.tsx';
import { ExchangeRouting, exchangeRouting } from './rabbitmq.ts';

export function Page({ route: { broker, name, vhost } }: PageProps<'routing'>): JSX.Element {
  const source = { broker, name, vhost };
  return (
    <>
      <header class="row">
        <h1>{name || '(default)'}</h1>
        <span class="muted grow">
          on <a href={hrefOf({ view: 'broker', name: broker })}>{broker}</a>
        </span>
        <InstallButton label="Install a tap" source={source} isPrimary />
      </header>
      {vhost === undefined ? <Address {...source} /> : <Exchange {...source} vhost={vhost} />}
    </>
  );
}

function Address({ broker, name }: Source): JSX.Element {
  const reading = useQuery(AddressRouting, { broker, name });
  return <RoutingView noun="address" reading={reading} draw={(data) => addressRouting(broker, data)} />;
}

function Exchange({ broker, vhost, name }: Required<Source>): JSX.Element {
  const reading = useQuery(ExchangeRouting, { broker, vhost, name });
  return <RoutingView noun="exchange" reading={reading} draw={(data) => exchangeRouting(broker, data)} />;
}

interface ViewProps<Data> {
  noun: string;
  reading: Reading<Data>;
  draw(data: Data): Routing | undefined;
}

function RoutingView<Data>({ noun, reading, draw }: ViewProps<Data>): JSX.Element {
  return (
    <Loaded what="Routing" reading={reading} pick={draw} ifAbsent={`No such ${noun} was found.`}>
      {(routing) => {
        const lists = present(...routing.lists);
        const unread = [...new Set(lists.flatMap(({ unreadNodes }) => unreadNodes))];
        const undrawn = lists.reduce((sum, { totalCount, nodes }) => sum + totalCount - nodes.length, 0);
        const isWhole = lists.length === routing.lists.length && unread.length === 0;
        const holdings = new Map(routing.holdings.map((holding) => [holding.owned.id, holding]));
        return (
          <>
            <UnreadNodes nodes={unread} />
            <section class="card stack" aria-label="Routing">
              <Picture routing={routing} />
              {undrawn > 0 && <p class="muted">Not drawn: {plural(undrawn, 'more object')}.</p>}
              {isWhole && routing.outbound.length === 0 && <p class="muted">Nothing is bound to this {noun}.</p>}
            </section>
            {[...holdings].map(([id, holding]) => (
              <HoldingCard key={id} {...holding} />
            ))}
          </>
        );
      }}
    </Loaded>
  );
}

function HoldingCard({ owned: { kind, name, status, driftNotice }, snippet, notes = [] }: Holding): JSX.Element {
  return (
    <section class="card stack" aria-label={`${words(kind)} ${name}`}>
      <header class="row">
        <h2>
          <span class="muted">Tapline's {words(kind)}</span> {name}
        </h2>
        <StateBadge state={status.state} />
      </header>
      <p>{driftNotice}</p>
      {status.detail && <Notice tone="warn">{status.detail}</Notice>}
      {status.drift.map(({ node, name, field, expected, actual }) => (
        <Notice key={`${node} ${name} ${field}`} tone="warn">
          Drift on {node}: <code>{field}</code> of {name} is <code>{actual ?? 'not set'}</code>, and should be{' '}
          <code>{expected ?? 'not set'}</code>.
        </Notice>
      ))}
      {snippet && <Snippet {...snippet} />}
      {notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
    </section>
  );
}
