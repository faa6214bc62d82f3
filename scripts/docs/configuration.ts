import { z } from 'zod';
import { configSchema } from '../../src/config/schema.ts';
import '../../src/vendors/index.ts';

/** What the schema cannot say. Keys, defaults and ranges come from it, and a key that is missing here is an error. */
export const MEANINGS: Record<string, string> = {
  'listen.host': 'Where to listen. Anything but loopback needs `auth`.',
  'listen.port': '0 takes any free port.',
  'listen.allowedHosts': 'Further names that a `Host` header may carry. `"*"` needs `auth`, and is then the default.',
  'listen.allowedOrigins': 'Other origins whose pages may call the gateway. `"*"` needs `auth`.',
  'store.url': 'Uses PostgreSQL in place of the embedded store.',
  'store.directory': "The embedded store's files; by default `./data`.",
  'store.installationId': 'The id that an empty store takes; by default a random one. A store with another is refused.',
  secretKey: 'Encrypts backups. Make one with `openssl rand -hex 32`.',
  reconcileInterval: 'How often brokers are compared with what is installed.',
  leaseTime: 'How long a silent gateway keeps its taps.',
  'audit.retention': 'How long the audit trail is kept.',
  'capture.maxBodyBytes': 'A longer body is cut.',
  'limits.maxRequestBytes': 'One HTTP body or WebSocket operation.',
  'limits.maxResponseBytes': 'One result; by default 64 MiB, or 16 × `capture.maxBodyBytes` if that is more.',
  'limits.maxDepth': 'Nested fields.',
  'limits.maxAliases': 'Aliases in an operation.',
  'limits.maxTokens': 'Names, values and punctuation in a document.',
  'limits.maxCost': 'Objects that an operation would return with every page full.',
  'limits.maxOperationsPerSocket': 'Operations at once on a WebSocket.',
  'limits.maxSubscriptionsPerPrincipal': "A principal's open subscriptions.",
  'limits.maxRequestsPerMinute': "A principal's requests and WebSocket operations.",
  'limits.maxFailedLoginsPerMinute': 'Refused tokens from one address. A valid token always works.',
  'limits.maxStall': 'How long a client may leave a result unread.',
  'log.level': 'The least level that is logged.',
  'auth.tokens[].name': 'Unique. It names the principal.',
  'auth.tokens[].token': 'The secret. No two entries may share one.',
  'auth.tokens[].sha256': "The secret's hash, in place of `token`.",
  'auth.oidc[].issuer': "Exactly as in the tokens' `iss`.",
  'auth.oidc[].audience': "Must be in the tokens' `aud`.",
  'auth.oidc[].jwksUrl': 'The signing keys; by default discovered from the issuer.',
  'auth.oidc[].claim': 'The claim that the grants look at.',
  'auth.oidc[].dashboard.clientId': 'The public client by which the dashboard signs people in.',
  'auth.oidc[].dashboard.label': "The provider's name on its button; by default the issuer's host.",
  'auth.oidc[].dashboard.scope': 'What the dashboard asks for.',
  'auth.oidc[].dashboard.parameters': 'More parameters of its request, such as `audience` or `resource`.',
  'auth.oidc[].dashboard.origins': "The token endpoint's origin, if that is not the issuer's.",
  'auth.oidc[].grants[].claim': 'Another claim for this grant, such as `sub`.',
  'auth.oidc[].grants[].value': 'The grant applies if the claim is, or lists, this value.',
  ...grantMeanings('auth.tokens[]'),
  ...grantMeanings('auth.oidc[].grants[]'),
  'auth.tokens[].claims': "What a view's `where` sees as `claims`. In a file, the values are text.",
  'views[].name': 'Unique. It names the query and the subscription.',
  'views[].tap': 'Whose messages it shows. The tap may be installed later.',
  'views[].schema': 'A `.graphql`, `.proto` or `.avsc` file.',
  'views[].type': 'The type of a payload, unless the file has only one.',
  'views[].where': 'Which messages a caller gets; by default all. It sees their `claims`.',
  'views[].key': "The fields of the type's federation `@key`.",
  'views[].typePrefix': 'Goes before the names of its enums, and of its objects that have no key.',
  'views[].trustedDocuments': 'A JSON file of the only operations that may read it.',
  'brokers[].name': 'Unique. What the API calls the broker.',
  'brokers[].kind': 'The vendor.',
  'brokers[].username': 'For management and AMQP alike. Required, unless there is `oauth`.',
  'brokers[].password': "That user's password. Required, unless there is `oauth` or, on Artemis, `tls.certFile`.",
  'brokers[].tapRole': 'Artemis only. The role that may read tap queues. The user must have it.',
  'brokers[].bridgePasswords': "Artemis only. The environment variables that a bridge's `passwordEnv` may name.",
  'brokers[].origin': 'Artemis only. An `Origin` that jolokia-access.xml accepts.',
  'brokers[].wildcards.delimiter':
    "Artemis only. With the next two, the broker's `<wildcard-addresses>`. Needed only when Tapline says that it cannot learn them from the broker.",
  'brokers[].wildcards.singleWord': 'Stands for one word of an address.',
  'brokers[].wildcards.anyWords': 'Stands for any number of words. Write `"#"` in quotes.',
  'brokers[].oauth.tokenUrl': "RabbitMQ only. The identity provider's token endpoint.",
  'brokers[].oauth.clientId': 'The client that Tapline logs in as.',
  'brokers[].oauth.clientSecret': "That client's secret.",
  'brokers[].oauth.scope': "The scopes to ask for; by default the provider's choice.",
  'brokers[].oauth.audience': 'Sent as `audience`, for a provider that needs it.',
  'brokers[].oauth.resource': 'Sent as `resource`, for a provider that needs it.',
  'brokers[].tls.caFile': "The CAs for HTTPS and AMQPS; by default the system's.",
  'brokers[].tls.certFile': 'A client certificate for HTTPS and AMQPS, followed by any intermediate ones.',
  'brokers[].tls.keyFile': "That certificate's private key, as PEM. It may be the same file.",
  'brokers[].tls.passphrase': 'Opens an encrypted key.',
  'brokers[].requestTimeout': 'The deadline of a management request.',
  'brokers[].maxRequestsPerSecond':
    'Management requests to a node. Taps beside an alternate exchange get as many again.',
  'brokers[].metrics.queues': 'The queues whose depth, consumers and age are exported.',
  'brokers[].metrics.deadLetterQueues': 'Exported too, and marked as holding dead letters.',
  'brokers[].metrics.vhosts': 'Only queues in these vhosts, on a broker that has vhosts.',
  'brokers[].metrics.maxQueues': 'The most queues that are exported. The rest are counted in `tapline_queues_omitted`.',
  'brokers[].backups.every':
    'Takes a [backup](../guides/backups.md#schedule-backups) this often. With `at`, by default daily.',
  'brokers[].backups.at': 'When one falls due. By default midnight.',
  'brokers[].backups.keep.count': 'Keeps this many scheduled backups. Without `age`, by default 30.',
  'brokers[].backups.keep.age': 'Keeps every scheduled backup for this long, whatever `count` is.',
  'brokers[].backups.keep.safety': 'Keeps safety backups for this long. The newest of each broker or vhost stays.',
  'brokers[].nodes[].name': 'Unique within the broker.',
  'brokers[].nodes[].management': "Artemis's Jolokia, or RabbitMQ's management UI.",
  'brokers[].nodes[].amqp': "The node's AMQP port.",
  'brokers[].nodes[].origin': "Artemis only. This node's `Origin`; by default the broker's.",
};

function grantMeanings(at: string): Record<string, string> {
  return {
    [`${at}.role`]: 'What the caller may do. Required unless the grant has only `views`.',
    [`${at}.views`]: 'The views that the caller may read.',
    [`${at}.brokers`]: 'Only on these brokers.',
    [`${at}.addresses`]: 'Only on these addresses.',
    [`${at}.vhosts`]: 'Only in these vhosts.',
  };
}

type Node = z.core.JSONSchema.JSONSchema;

/** `need` is what stands in place of a default. */
function rowsOf(node: Node, key: string, need: string | null): string[][] {
  const item = node.items as Node | undefined;
  if (item?.properties) return rowsOf(item, `${key}[]`, 'required');
  if (node.properties) {
    const required = need ?? `required in \`${key.split('.').at(-1)}\``;
    return Object.entries(node.properties).flatMap(([name, child]) =>
      rowsOf(child as Node, key ? `${key}.${name}` : name, node.required?.includes(name) ? required : null),
    );
  }
  const meaning = MEANINGS[key];
  if (!meaning) throw new Error(`The key ${key} has no meaning in scripts/docs/configuration.ts.`);
  const given = item || node.default === undefined ? '' : `\`${node.default}\``;
  const takes = item ? `a list, each ${item.description}` : `${node.description}`;
  return [[`\`${key}\``, need ?? given, takes.replaceAll('*', '\\*'), meaning]];
}

/** The keys as the loader has them. Each value's `description` is its range. */
export function configurationKeys(): Node {
  return z.toJSONSchema(configSchema('.'), {
    io: 'input',
    // A value states its range in the error for a wrong one.
    override({ zodSchema, jsonSchema }) {
      const expected = z.safeParse(zodSchema, true).error?.issues[0]?.message;
      if (expected) jsonSchema.description = expected.replace(/^expected /, '');
    },
  });
}

/** A row for each key: its name, default, range and meaning. */
export function configurationRows(): string[][] {
  return rowsOf(configurationKeys(), '', 'required');
}
