import type { JSX } from 'preact';
import { type Reading, useQuery } from '../api/use-query.ts';
import { Actions } from '../resources/actions.tsx';
import { ChangeButton, Changes } from '../resources/changes.tsx';
import { hrefOfResource, nounOf, titleOf } from '../resources/kinds.ts';
import { FileEntry, StatusBadges, StatusNotices } from '../resources/status.tsx';
import { hrefOf, type PageProps, type Source } from '../routes.ts';
import { InstallButton } from '../taps/install.tsx';
import { plural, present } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Loaded, UnreadNodes } from '../ui/states.tsx';
import { AddressRouting, addressRouting } from './artemis.ts';
import { type Holding, isWhole, Picture, type Routing } from './picture.tsx';
import { ExchangeRouting, exchangeRouting } from './rabbitmq.ts';

export function Page({ route: { broker, name, vhost } }: PageProps<'routing'>): JSX.Element {
  const source = { broker, name, vhost };
  return (
    <Changes broker={broker}>
      <header class="row">
        <h1>{name || '(default)'}</h1>
        <span class="muted grow">
          on <a href={hrefOf({ view: 'broker', name: broker })}>{broker}</a>
        </span>
        <InstallButton label="Install a tap" source={source} isPrimary />
      </header>
      {vhost === undefined ? <Address {...source} /> : <Exchange {...source} vhost={vhost} />}
    </Changes>
  );
}

function Address(source: Source): JSX.Element {
  const reading = useQuery(AddressRouting, { broker: source.broker, name: source.name });
  return <RoutingView noun="address" source={source} reading={reading} draw={addressRouting} />;
}

function Exchange(source: Required<Source>): JSX.Element {
  // An empty search would bring every record.
  const reading = useQuery(ExchangeRouting, { ...source, search: source.name || 'amq.default' });
  return <RoutingView noun="exchange" source={source} reading={reading} draw={exchangeRouting} />;
}

interface ViewProps<Data, Of> {
  noun: string;
  source: Of;
  reading: Reading<Data>;
  draw(source: Of, data: Data, isRead: boolean): Routing | undefined;
}

interface Recorded {
  brokerResources: { pageInfo: { hasNextPage: boolean } };
}

function RoutingView<Data extends Recorded, Of extends Source>(props: ViewProps<Data, Of>): JSX.Element {
  const { noun, source, reading, draw } = props;
  const { broker, name } = source;
  const pick = (data: Data): Routing | undefined => draw(source, data, !reading.problem);
  return (
    <Loaded what="Routing" reading={reading} pick={pick} ifAbsent={`No such ${noun} was found.`}>
      {(routing) => {
        const lists = present(...routing.lists);
        const unread = [...new Set(lists.flatMap(({ unreadNodes }) => unreadNodes))];
        const undrawn = lists.reduce((sum, { totalCount, nodes }) => sum + totalCount - nodes.length, 0);
        const holdings = new Map(routing.holdings.map((holding) => [holding.owned.id, holding]));
        return (
          <>
            <UnreadNodes nodes={unread} />
            <section class="card stack" aria-label="Routing">
              <Picture routing={routing} />
              {undrawn > 0 && <p class="muted">Not drawn: {plural(undrawn, 'more object')}.</p>}
              {reading.data?.brokerResources.pageInfo.hasNextPage && (
                <p class="muted">Tapline owns too much here to draw all that may be missing.</p>
              )}
              {routing.lists.every(isWhole) && routing.outbound.length === 0 && (
                <p class="muted">Nothing is bound to this {noun}.</p>
              )}
              <footer class="row">
                {routing.additions.map((change) => (
                  <ChangeButton key={change.kind} change={change}>
                    New {nounOf(change.kind)}
                  </ChangeButton>
                ))}
                <a class="last" href={hrefOf({ view: 'resources', name: broker, list: 'adoptable', search: name })}>
                  Show what could be adopted
                </a>
              </footer>
            </section>
            {[...holdings].map(([id, holding]) => (
              <HoldingCard key={id} broker={broker} {...holding} />
            ))}
          </>
        );
      }}
    </Loaded>
  );
}

function HoldingCard({ broker, owned, entry }: Holding & { broker: string }): JSX.Element {
  return (
    <section class="card stack" aria-label={`${nounOf(owned.kind)} ${titleOf(owned)}`}>
      <header class="row">
        <h2>
          <span class="muted">Tapline's {nounOf(owned.kind)}</span>{' '}
          <a href={hrefOfResource(broker, owned)}>{titleOf(owned)}</a>
        </h2>
        <span class="row grow">
          <StatusBadges owned={owned} />
        </span>
        <Actions owned={owned} />
      </header>
      <StatusNotices owned={owned} />
      <p>
        <Prose text={owned.driftNotice} />
      </p>
      {entry && <FileEntry {...entry} />}
    </section>
  );
}
