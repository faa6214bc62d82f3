import type { ComponentChildren, JSX } from 'preact';
import { useQuery } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { WholeMessageFragment } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { CopyButton } from '../ui/copy.tsx';
import { download } from '../ui/download.ts';
import { present, words } from '../ui/format.ts';
import { Loaded, Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { BodyView } from './body.tsx';
import { Facts, GapFacts } from './facts.tsx';

const StoredEntry = graphql(`
  query StoredEntry($tap: String!, $cursor: String!) {
    tap(name: $tap) { entry(cursor: $cursor) { ...WholeMessage ...GapLine } }
  }
  fragment WholeMessage on CapturedMessage {
    cursor capturedAt sentAt address node messageId correlationId routingKey subject replyTo groupId groupSequence
    contentType contentEncoding priority durable possibleDuplicate masked damage
    headers { name type value }
    brokerHeaders { name type value }
    body { kind base64 text json sizeBytes truncated masked withheld decodeError { message } }
  }
`);

type Message = WholeMessageFragment;

/** The message or the gap that a tap has stored at a cursor. */
export function Entry({ tap, cursor }: { tap: string; cursor: string }): JSX.Element {
  const reading = useQuery(StoredEntry, { tap, cursor }, { polls: false });
  return (
    <Loaded
      what="Message"
      reading={reading}
      pick={(data) => data.tap?.entry}
      ifAbsent="It was not found in the store any more."
    >
      {(entry) => ('reason' in entry ? <GapFacts gap={entry} /> : <MessageView tap={tap} message={entry} />)}
    </Loaded>
  );
}

function MessageView({ tap, message }: { tap: string; message: Message }): JSX.Element {
  const { cursor, body, contentType, capturedAt } = message;
  const own = hrefOf({ view: 'message', name: tap, cursor });
  const fileName = `${tap}-${capturedAt.replace(/[-:.]/g, '')}`;
  const headers = (list: Message['headers']): [string, string, string][] =>
    list.map(({ name, value, type }) => [name, value ?? '', words(type)]);
  return (
    <>
      <div class="row body-tools">
        {location.hash !== own && <a href={own}>Own page</a>}
        <a href={hrefOf({ view: 'history', name: tap, around: cursor })}>Messages around</a>
        <CopyButton text={new URL(own, location.href).href}>Copy link</CopyButton>
      </div>
      {warningsOf(message).map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {!body.withheld && <BodyView {...body} contentType={contentType} fileName={fileName} />}
      <Facts title="Headers" facts={headers(message.headers)} />
      <Facts title="Properties" facts={Object.entries(propertiesOf(message))} />
      <Facts title="Broker's headers" facts={headers(message.brokerHeaders)} />
      <div class="row body-tools">
        <button type="button" onClick={() => download(`${fileName}.message.json`, JSON.stringify(message, null, 2))}>
          Download with headers
        </button>
      </div>
    </>
  );
}

function warningsOf({ body, masked, damage, possibleDuplicate }: Message): string[] {
  return present(
    body.withheld && `Withheld: the tap's mask kept the body out of the store (${words(body.withheld)}).`,
    masked && "Masked: the tap's mask replaced values, so this is not what was sent. Nor are its copies and downloads.",
    damage && `Damaged: ${damage}`,
    possibleDuplicate && 'It came again after an interruption, and may repeat an earlier message.',
  );
}

function propertiesOf(message: Message): Record<string, ComponentChildren> {
  const traced = (id: string | null | undefined): ComponentChildren =>
    id && (
      <a href={hrefOf({ view: 'trace', id })} title="Trace this id over all taps">
        {id}
      </a>
    );
  return {
    Captured: <Time at={message.capturedAt} isPrecise />,
    Sent: message.sentAt && <Time at={message.sentAt} isPrecise />,
    'Message id': traced(message.messageId),
    'Correlation id': traced(message.correlationId),
    'Routing key': message.routingKey,
    Subject: message.subject,
    'Reply to': message.replyTo,
    Group: message.groupId,
    'Place in group': message.groupSequence,
    'Content type': message.contentType,
    Encoding: message.contentEncoding,
    Priority: message.priority,
    Durable: message.durable,
    Address: message.address,
    Node: message.node,
  };
}
