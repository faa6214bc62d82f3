import { type Reading, useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { BrokersQuery } from '../generated/graphql.ts';
import type { State } from '../ui/badge.tsx';
import { Brokers } from './queries.ts';

/** A request of its own, so that the brokers still show while the store is down. */
const Unready = graphql(`
  query Unready { ownedResources(ready: false, first: 1000) { nodes { brokerName status { state } } } }
`);

export type Broker = BrokersQuery['brokers'][number] & { state: State };

/** Each with the state to show: a broker that answers is still not well while what Tapline owns on it is not. */
export function useBrokers(): Reading<Broker[]> {
  const reading = useQuery(Brokers, {});
  const unready = useQuery(Unready, {}).data?.ownedResources.nodes ?? [];
  const troubled = new Set(
    unready.filter(({ status }) => ['DEGRADED', 'FAILED'].includes(status.state)).map(({ brokerName }) => brokerName),
  );
  const data = reading.data?.brokers.map((broker): Broker => {
    const { state } = broker.health;
    return { ...broker, state: state === 'UP' && troubled.has(broker.name) ? 'DEGRADED' : state };
  });
  return { ...reading, data };
}
