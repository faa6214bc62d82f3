import { cacheExchange } from '@urql/exchange-graphcache';
import { relayPagination } from '@urql/exchange-graphcache/extras';

const keyOf = ({ __typename, id }) => (/^Tapline.*Message$/.test(__typename) ? id : null);

export const cache = cacheExchange({
  keys: new Proxy({}, { get: () => keyOf }),
  resolvers: { Query: { orders: relayPagination() } },
});
