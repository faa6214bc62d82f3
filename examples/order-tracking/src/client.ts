import { ApolloClient, ApolloLink, HttpLink, InMemoryCache } from '@apollo/client';
import { PersistedQueryLink } from '@apollo/client/link/persisted-queries';
import { relayStylePagination } from '@apollo/client/utilities';
import { OperationTypeNode, print } from 'graphql';
import { createClient } from 'graphql-ws';
import { Observable } from 'rxjs';

async function sha256(text: string): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text));
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** For subscriptions that take `$after`, and select `cursor`. */
function resumingLink(url: string, token: string): ApolloLink {
  const socket = createClient({
    url: url.replace(/^http/, 'ws'),
    connectionParams: { authorization: `Bearer ${token}` },
    retryAttempts: Number.POSITIVE_INFINITY,
    retryWait: () => new Promise((resolve) => setTimeout(resolve, 500 + 1000 * Math.random())),
    shouldRetry: () => true,
  });
  return new ApolloLink(
    (operation) =>
      new Observable((observer) => {
        // When it reconnects, graphql-ws sends this same object again, with the cursor that it has by then.
        const variables = { ...operation.variables };
        return socket.subscribe<Record<string, { cursor: string }>>(
          { query: print(operation.query), variables },
          {
            next(result) {
              variables.after = Object.values(result.data ?? {})[0]?.cursor ?? variables.after;
              observer.next(result as ApolloLink.Result);
            },
            error: (error) => observer.error(Array.isArray(error) ? new Error(error[0].message) : error),
            complete: () => observer.complete(),
          },
        );
      }),
  );
}

export function clientFor(url: string, token: string): ApolloClient {
  const http = new HttpLink({ uri: url, headers: { authorization: `Bearer ${token}` } });
  return new ApolloClient({
    link: ApolloLink.split(
      ({ operationType }) => operationType === OperationTypeNode.SUBSCRIPTION,
      resumingLink(url, token),
      new PersistedQueryLink({ sha256 }).concat(http),
    ),
    cache: new InMemoryCache({
      typePolicies: {
        Query: { fields: { orders: relayStylePagination(['where']) } },
        // A payload belongs to its message. Two messages about one order must not overwrite each other.
        Order: { keyFields: false },
      },
    }),
  });
}
