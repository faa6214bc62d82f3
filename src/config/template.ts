import { vendorOf, vendors } from '../port/registry.ts';

export interface Starter {
  kind: string;
  username: string;
  management: string;
  amqp: string;
}

export function passwordVariable(kind: string): string {
  return `${kind.toUpperCase()}_PASSWORD`;
}

/** Text that the loader reads back as it is. */
function scalar(text: string): string {
  const isPlain = /^\w[\w./:-]*\w$/.test(text) && !/^null$/i.test(text);
  return isPlain ? text : JSON.stringify(text.replaceAll('${', () => '$${'));
}

/** Notes start with `##` and settings with `#`, so that a block is switched on by taking one `# ` off each line. */
export function starterConfig({ kind, username, management, amqp }: Starter): string {
  const { stock, advice } = vendorOf(kind).config;
  return `## Tapline's configuration. To switch a setting on, remove the "# " before its lines.
## \${NAME} is read from the environment, which keeps secrets out of this file.
## Check the brokers with "tapline doctor --config FILE", then run "tapline serve --config FILE".

brokers:
  ## The name is what the API calls the broker. Add an entry for each further one, of kind ${vendors.map((each) => each.kind).join(' or ')}.
  - name: main
    kind: ${kind}
    ${advice.user}
    username: ${scalar(username)}
    password: \${${passwordVariable(kind)}}
    nodes:
      - name: primary
        management: ${scalar(management)}
        amqp: ${scalar(amqp)}

      ## List every server of the broker, ${advice.nodes}.
      # - name: second
      #   management: ${stock.management.replace('127.0.0.1', 'second.example.com')}
      #   amqp: ${stock.amqp.replace('127.0.0.1', 'second.example.com')}
${advice.keys}
    ## For https:// and amqps:// with a private CA. Paths are relative to this file.
    ## For a client certificate, add certFile, keyFile and, if the key has one, passphrase.
    # tls:
    #   caFile: ca.pem

    ## The queues whose depth, consumers and age /metrics shows. * stands for any text.
    # metrics:
    #   queues: ["orders.*"]
    #   deadLetterQueues: [DLQ]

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
