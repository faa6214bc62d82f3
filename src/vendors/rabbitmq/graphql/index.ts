import { openToNarrowed } from '../../../graphql/access/narrowing.ts';
import './clients.ts';
import './end-changes.ts';
import './sending.ts';
import './routing-changes.ts';
import './tap.ts';
import './topology.ts';

openToNarrowed({
  Mutation: `installPolicy removePolicy installExchangeBinding removeExchangeBinding
      installExchange removeExchange installQueue removeQueue installBinding removeBinding`,
});
