import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { type PageProps, setParams } from '../routes.ts';
import { SearchBox } from '../ui/search-box.tsx';
import { Snippet } from '../ui/snippet.tsx';
import { Loaded } from '../ui/states.tsx';
import { BrokerFrame } from './frame.tsx';
import { QueueList } from './listings.tsx';
import { pageNumberOf } from './pager.tsx';
import { BrokerXml } from './queries.ts';
import { sortingOf } from './sorting.tsx';
import { SourceList } from './sources.tsx';

export function Page({
  route: { name, view, search = '', sort, order, page, sourcePage },
}: PageProps<'broker'>): JSX.Element {
  return (
    <BrokerFrame name={name} view={view}>
      {(broker) => (
        <>
          <SearchBox
            label="Search by name"
            value={search}
            onSearch={(text) => setParams({ search: text, page: undefined, sourcePage: undefined }, { replace: true })}
          />
          <QueueList broker={name} search={search} sorting={sortingOf(sort, order)} page={pageNumberOf(page)} />
          <SourceList
            broker={name}
            title={broker.kind === 'ARTEMIS' ? 'Addresses' : 'Exchanges'}
            search={search}
            page={pageNumberOf(sourcePage)}
          />
          {broker.kind === 'ARTEMIS' && <WholeXml broker={name} />}
        </>
      )}
    </BrokerFrame>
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
