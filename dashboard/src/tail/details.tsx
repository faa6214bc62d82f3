import type { JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { MessageFilter, WholeMessageFragment } from '../generated/graphql.ts';
import { BodyView } from '../message/body.tsx';
import { present, words } from '../ui/format.ts';
import { Loaded, Notice } from '../ui/states.tsx';
import { type MessageRow, missedIn, type Row } from './rows.ts';

const MessageAfter = graphql(`
  query MessageAfter($tap: String!, $after: String!, $filter: MessageFilter) {
    tap(name: $tap) {
      messages(first: 1, after: $after, filter: $filter) { timedOut nodes { ...WholeMessage } }
    }
  }
  fragment WholeMessage on CapturedMessage {
    cursor capturedAt sentAt node messageId correlationId routingKey subject replyTo groupId
    contentType contentEncoding priority durable possibleDuplicate masked damage
    headers { name type value }
    brokerHeaders { name type value }
    body { kind base64 text json sizeBytes truncated withheld decodeError { message } }
  }
`);

type Message = WholeMessageFragment;

interface Props<Shown> {
  tap: string;
  filter?: MessageFilter;
  row: Shown;
}

export function Details({ row, onClose, ...stream }: Props<Row> & { onClose(): void }): JSX.Element {
  const title = row.kind === 'message' ? 'Message' : 'Gap';
  return (
    <section class="details stack" aria-label={title}>
      <header class="row">
        <h2 class="grow">{title}</h2>
        <button type="button" onClick={onClose}>
          Close
        </button>
      </header>
      {row.kind === 'message' && <MessageView {...stream} row={row} />}
      {row.kind === 'hole' && (
        <Notice tone="warn">The gateway went on from another place than the page asked for.</Notice>
      )}
      {row.kind === 'gap' && (
        <>
          <Notice tone="warn">{row.detail}</Notice>
          <Facts
            facts={Object.entries({ Reason: words(row.reason), Count: missedIn(row), From: row.from, To: row.to })}
          />
        </>
      )}
    </section>
  );
}

function MessageView({ tap, filter, row }: Props<MessageRow>): JSX.Element {
  const reading = useQuery(MessageAfter, { tap, filter, after: row.after }, { polls: false });
  const page = reading.data?.tap?.messages;
  return (
    <Loaded
      what="Message"
      reading={reading}
      pick={() => page?.nodes.find(({ cursor }) => cursor === row.cursor)}
      ifAbsent={page?.timedOut ? 'The search for it ran out of time.' : 'It was not found in the store any more.'}
    >
      {(message) => (
        <>
          {warningsOf(message).map((warning) => (
            <Notice key={warning} tone="warn">
              {warning}
            </Notice>
          ))}
          {!message.body.withheld && <BodyView {...message.body} fileName={tap} />}
          <Headers title="Headers" headers={message.headers} />
          <h3>Properties</h3>
          <Facts facts={propertiesOf(message)} />
          <Headers title="Broker's headers" headers={message.brokerHeaders} />
        </>
      )}
    </Loaded>
  );
}

function warningsOf({ body, masked, damage, possibleDuplicate }: Message): string[] {
  return present(
    body.withheld && `Withheld: the tap's mask kept the body out of the store (${words(body.withheld)}).`,
    masked && "Masked: the tap's mask replaced values, so this is not what was sent.",
    damage && `Damaged: ${damage}`,
    possibleDuplicate && 'It came again after an interruption, and may repeat an earlier message.',
  );
}

function propertiesOf(message: Message): [string, unknown][] {
  return Object.entries({
    Captured: message.capturedAt,
    Sent: message.sentAt,
    'Message id': message.messageId,
    'Correlation id': message.correlationId,
    'Routing key': message.routingKey,
    Subject: message.subject,
    'Reply to': message.replyTo,
    Group: message.groupId,
    'Content type': message.contentType,
    Encoding: message.contentEncoding,
    Priority: message.priority,
    Durable: message.durable,
    Node: message.node,
  }).filter(([, value]) => value != null);
}

function Headers({ title, headers }: { title: string; headers: Message['headers'] }): JSX.Element | null {
  if (headers.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <Facts facts={headers.map(({ name, value, type }) => [name, value ?? '', words(type)])} />
    </>
  );
}

function Facts({ facts }: { facts: [name: string, value: unknown, note?: string][] }): JSX.Element {
  return (
    <dl>
      {facts.map(([name, value, note]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            {String(value)} {note && <span class="muted">{note}</span>}
          </dd>
        </div>
      ))}
    </dl>
  );
}
