export interface Example {
  /** The operation's name, which GraphiQL shows on the tab. */
  name: string;
  query: string;
}

const TAP_INPUT = `{
    broker: "main"
    name: "orders"
    source: { artemis: { address: "ORDERS" } }
  }`;

/** The tabs that GraphiQL opens with, in order. */
export const EXAMPLES: readonly Example[] = [
  {
    name: 'LiveMessages',
    query: `# Press play (Ctrl-Enter) to watch the tap "orders".
# No such tap yet? The InstallTap tab makes it.
# If the gateway needs a token, put it in the field at the top of the page.
subscription LiveMessages {
  capturedMessages(tap: "orders") {
    messages {
      capturedAt
      address
      body { text }
      headers { name value }
    }
    gaps { reason missed }
  }
}
`,
  },
  {
    name: 'Brokers',
    query: `query Brokers {
  brokers {
    name
    kind
    health { state detail }
    brokerNodes { name active version }
  }
}
`,
  },
  {
    name: 'Taps',
    query: `query Taps {
  taps(first: 20) {
    nodes {
      name
      status { state detail }
    }
  }
}
`,
  },
  {
    name: 'History',
    query: `# The newest stored messages with this text in their body.
query History {
  tap(name: "orders") {
    messages(last: 5, filter: { bodyContains: "ORD-" }) {
      nodes { capturedAt correlationId body { json } }
      gaps { reason missed }
      pageInfo { hasPreviousPage startCursor }
    }
  }
}
`,
  },
  {
    name: 'Routing',
    query: `# What the broker has, and which of it is Tapline's.
query Routing {
  broker(name: "main") {
    ... on ArtemisBroker {
      queues(first: 20) { nodes { name messageCount consumerCount } }
      diverts(first: 20) {
        nodes { name address forwardingAddress ownership { kind name } }
      }
    }
  }
  ownedResources {
    nodes { kind name status { state drift { field expected actual } } }
  }
}
`,
  },
  {
    name: 'PlanTap',
    query: `# What installing would do, and its hazards.
# This changes nothing.
query PlanTap {
  plan(change: { installTap: ${TAP_INPUT} }) {
    steps { description }
    hazards { code severity message }
  }
}
`,
  },
  {
    name: 'InstallTap',
    query: `# Copies every message sent to ORDERS.
# Running it again is safe.
mutation InstallTap {
  installTap(input: ${TAP_INPUT}) {
    ... on InstallTapSuccess {
      tap { name status { state detail } }
      hazards { code severity message }
    }
    ... on Failure {
      code
      message
      hazards { code severity message }
    }
  }
}
`,
  },
  {
    name: 'DeadLetters',
    query: `# What waits in the dead-letter queue, and what a retry would do.
# It changes nothing; retryMessages takes the same input.
query DeadLetters {
  browseQueue(broker: "main", queue: "DLQ", first: 5) {
    nodes { brokerId origin { queue } body { text truncated } }
  }
  plan(change: { retryMessages: { broker: "main", queue: "DLQ", all: true } }) {
    messages { count targets { name count } }
    hazards { code severity message }
  }
}
`,
  },
  {
    name: 'RemoveTap',
    query: `# Removes the tap's objects from the broker.
# Its stored messages stay.
mutation RemoveTap {
  removeTap(input: { name: "orders" }) {
    ... on RemoveTapSuccess {
      removed { kind name node }
      pending { kind name node }
    }
    ... on Failure { code message }
  }
}
`,
  },
];
