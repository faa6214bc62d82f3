import { graphql } from '../generated/gql.ts';

export const Brokers = graphql(`
  query Brokers {
    brokers {
      name kind version warnings
      health { state detail }
      brokerNodes { name active health { state } }
    }
  }
`);

export const Queues = graphql(`
  query Queues(
    $broker: String!, $first: Int!, $skip: Int, $search: String, $vhost: String, $direction: SortDirection!
    $artemisSort: ArtemisQueueSort!, $rabbitmqSort: RabbitMQQueueSort!
  ) {
    broker(name: $broker) {
      ... on ArtemisBroker {
        artemis: queues(first: $first, skip: $skip, sortBy: $artemisSort, direction: $direction, filter: { search: $search }) {
          totalCount unreadNodes
          nodes { ...QueueCounts addressName paused }
        }
      }
      ... on RabbitMQBroker {
        rabbitmq: queues(first: $first, skip: $skip, sortBy: $rabbitmqSort, direction: $direction, filter: { search: $search, vhost: $vhost }) {
          totalCount unreadNodes
          nodes { ...QueueCounts vhostName }
        }
      }
    }
  }
  fragment QueueCounts on Queue { id name messageCount deliveringCount consumerCount ownership { kind name } }
`);

export const Sources = graphql(`
  query Sources($broker: String!, $first: Int!, $skip: Int, $search: String) {
    broker(name: $broker) {
      ... on ArtemisBroker {
        addresses(first: $first, skip: $skip, filter: { internal: false, search: $search }) {
          totalCount unreadNodes
          nodes { id name routingTypes ownership { kind } }
        }
      }
      ... on RabbitMQBroker {
        exchanges(first: $first, skip: $skip, filter: { search: $search }) {
          totalCount unreadNodes
          nodes { id name vhostName type }
        }
      }
    }
  }
`);

export const BrokerXml = graphql(`
  query BrokerXml($broker: String!) { broker(name: $broker) { ... on ArtemisBroker { brokerXml } } }
`);
