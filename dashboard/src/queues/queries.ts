import { graphql } from '../generated/gql.ts';

export const QueueFacts = graphql(`
  query QueueFacts($broker: String!, $name: String!, $vhost: String!) {
    broker(name: $broker) {
      ... on ArtemisBroker {
        artemis: queue(name: $name) {
          ...QueueCounts durable unreadNodes
          addressName routingType filter paused internal scheduledCount messagesAdded messagesAcknowledged messagesKilled
          perNode { node messageCount paused }
        }
      }
      ... on RabbitMQBroker {
        rabbitmq: queue(name: $name, vhost: $vhost) {
          ...QueueCounts durable unreadNodes
          vhostName type state readyCount policyName
        }
      }
    }
  }
`);

export const QueueConsumers = graphql(`
  query QueueConsumers($broker: String!, $name: String!, $vhost: String!, $first: Int!, $skip: Int!) {
    broker(name: $broker) {
      ... on ArtemisBroker { artemis: queue(name: $name) { consumers(first: $first, skip: $skip) { ...ConsumerPage } } }
      ... on RabbitMQBroker {
        rabbitmq: queue(name: $name, vhost: $vhost) { consumers(first: $first, skip: $skip) { ...ConsumerPage } }
      }
    }
  }
  fragment ConsumerPage on ConsumerConnection {
    totalCount unreadNodes
    nodes { id name filter browseOnly prefetch deliveringCount messagesAcknowledged connection { ...ClientFacts } }
  }
  fragment ClientFacts on ClientConnection { clientId user remoteAddress protocol }
`);

export const QueueProducers = graphql(`
  query QueueProducers($broker: String!, $name: String!, $vhost: String!, $first: Int!, $skip: Int!) {
    broker(name: $broker) {
      ... on ArtemisBroker { artemis: queue(name: $name) { producers(first: $first, skip: $skip) { ...ProducerPage } } }
      ... on RabbitMQBroker { rabbitmq: vhost(name: $vhost) { producers(first: $first, skip: $skip) { ...ProducerPage } } }
    }
    viewer { narrowing { addresses } }
  }
  fragment ProducerPage on ProducerConnection {
    totalCount unreadNodes
    nodes { id name messagesSent connection { ...ClientFacts } }
  }
`);

export const QueueBindings = graphql(`
  query QueueBindings($broker: String!, $name: String!, $vhost: String!, $first: Int!, $skip: Int!) {
    broker(name: $broker) {
      ... on RabbitMQBroker {
        queue(name: $name, vhost: $vhost) {
          bindings(first: $first, skip: $skip) { totalCount unreadNodes nodes { id sourceName routingKey } }
        }
      }
    }
  }
`);

export const QueueJobs = graphql(`
  query QueueJobsOfQueue($broker: String!, $vhost: String, $queue: String!) {
    queueJobs(broker: $broker, vhost: $vhost, queue: $queue) { id plan action state done total startedAt startedBy }
  }
`);
