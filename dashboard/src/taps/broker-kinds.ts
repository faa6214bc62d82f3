import { graphql } from '../generated/gql.ts';

/** What a form needs to offer a choice of brokers. */
export const BrokerKinds = graphql(`query BrokerKinds { brokers { name kind } }`);
