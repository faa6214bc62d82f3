import type { Config } from './config.ts';

export type BrokerKind = Config['brokers'][number]['kind'];

export interface Starter {
  kind: BrokerKind;
  username: string;
  management: string;
  amqp: string;
}

export const STOCK_ADDRESSES: Record<BrokerKind, Pick<Starter, 'management' | 'amqp'>> = {
  artemis: { management: 'http://127.0.0.1:8161/console/jolokia', amqp: 'amqp://127.0.0.1:61616' },
  rabbitmq: { management: 'http://127.0.0.1:15672', amqp: 'amqp://127.0.0.1:5672' },
};

export function passwordVariable(kind: BrokerKind): string {
  return `${kind.toUpperCase()}_PASSWORD`;
}

/** Text that the loader reads back as it is. */
function scalar(text: string): string {
  const isPlain = /^\w[\w./:-]*\w$/.test(text) && !/^null$/i.test(text);
  return isPlain ? text : JSON.stringify(text.replaceAll('${', () => '$${'));
}

const USER_ADVICE: Record<BrokerKind, string> = {
  artemis: `## The user needs the web console's role, and the role that reads tap queues:
    ##   bin/artemis user add --user-command-user NAME --role amq,tapline`,
  rabbitmq: `## The user needs a tag, and permissions on tap queues and on each exchange to tap:
    ##   rabbitmqctl set_user_tags NAME monitoring
    ##   rabbitmqctl set_permissions -p / NAME '^tapline\\.' '^tapline\\.' '^(tapline\\.|EXCHANGE$)'
    ## Policies also need the tag policymaker, and restores administrator.`,
};

const ARTEMIS_KEYS = `
    ## The one broker role that may read tap queues.
    # tapRole: tapline

    ## The Origin header that the broker's jolokia-access.xml accepts.
    # origin: http://localhost
`;

/** Notes start with `##` and settings with `#`, so that a block is switched on by taking one `# ` off each line. */
export function starterConfig({ kind, username, management, amqp }: Starter): string {
  const stock = STOCK_ADDRESSES[kind];
  return `## Tapline's configuration. To switch a setting on, remove the "# " before its lines.
## \${NAME} is read from the environment, which keeps secrets out of this file.
## Check the brokers with "tapline doctor --config FILE", then run "tapline serve --config FILE".

brokers:
  ## The name is what the API calls the broker. Add an entry for each further one, of kind artemis or rabbitmq.
  - name: main
    kind: ${kind}
    ${USER_ADVICE[kind]}
    username: ${scalar(username)}
    password: \${${passwordVariable(kind)}}
    nodes:
      - name: primary
        management: ${scalar(management)}
        amqp: ${scalar(amqp)}

      ## List every server of the broker, ${kind === 'artemis' ? 'backups included' : 'if it is a cluster'}.
      # - name: second
      #   management: ${stock.management.replace('127.0.0.1', 'second.example.com')}
      #   amqp: ${stock.amqp.replace('127.0.0.1', 'second.example.com')}
${kind === 'artemis' ? ARTEMIS_KEYS : ''}
    ## For https:// and amqps:// with a private CA. Paths are relative to this file.
    # tls:
    #   caFile: ca.pem

    ## The deadline of a management request, and how many each node gets.
    # requestTimeout: 10s
    # maxRequestsPerSecond: 100

## Any host but loopback needs auth. allowedOrigins are other sites whose pages may call the gateway.
# listen:
#   host: 127.0.0.1
#   port: 4000
#   allowedOrigins: [http://localhost:5173]

## Without auth, every caller is an admin. The roles are viewer, reader, operator and admin.
## Make a token with: openssl rand -hex 32
# auth:
#   tokens:
#     - name: ops
#       token: \${TAPLINE_TOKEN}
#       role: admin

## Without a URL, the embedded store keeps its files in ./data. Several gateways can share one PostgreSQL.
# store:
#   url: \${DATABASE_URL}

## Seals backups, and on PostgreSQL they need it. Make one with: openssl rand -hex 32
# secretKey: \${TAPLINE_SECRET_KEY}

## How often brokers are compared with what is installed.
# reconcileInterval: 10s

## A longer body is cut, and marked as cut.
# capture:
#   maxBodyBytes: 256KiB

## How long the audit trail is kept.
# audit:
#   retention: 90d

## debug, info, warn, error or silent.
# log:
#   level: info
`;
}
