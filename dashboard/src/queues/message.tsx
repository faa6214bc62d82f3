import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { BodyView } from '../message/body.tsx';
import { Facts } from '../message/facts.tsx';
import { words } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Snippet } from '../ui/snippet.tsx';
import { Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { Actions, type Task } from './actions.tsx';
import type { Message } from './read.ts';

const headerFacts = (headers: Message['headers']): [string, string, string][] =>
  headers.map(({ name, value, type }) => [name, value ?? '', words(type)]);

export function MessageDetails({ message, onTask }: { message: Message; onTask(task: Task): void }): JSX.Element {
  const { key, messageId, origin, damage, body } = message;
  const section = useRef<HTMLElement>(null);
  // With its row, which says which message it is.
  useEffect(() => section.current?.parentElement?.scrollIntoView({ block: 'nearest' }), []);
  const subject = key != null && { title: 'a message', which: messageId ?? undefined, choice: { ids: [key] }, message };
  return (
    <section class="stack" aria-label="Message" ref={section}>
      {subject && (
        <Actions label="This message" subject={subject} onTask={onTask}>
          <button
            type="button"
            disabled={damage != null}
            onClick={() => onTask({ ...subject, action: 'RETRY', isEdited: true })}
          >
            Edit and retry
          </button>
        </Actions>
      )}
      {damage && (
        <Notice tone="warn">
          It could not be read whole, so it cannot be edited or replayed. <Prose text={damage} />
        </Notice>
      )}
      <BodyView {...body} contentType={message.contentType} fileName={messageId ?? key ?? 'message'} />
      {body.rendering && <Snippet label="The body, in the broker's words" text={body.rendering} />}
      <Facts
        title="Origin"
        facts={Object.entries({
          Queue: origin?.queue,
          Via: origin?.address === '' ? 'the default exchange' : origin?.address,
          'Routing key': origin?.routingKey,
          Reason: origin?.reason,
          Error: origin?.error,
          Failed: origin?.at && <Time at={origin.at} isPrecise />,
        })}
      />
      <Facts title="Headers" facts={headerFacts(message.headers)} />
      <Facts
        title="Properties"
        facts={Object.entries({
          Sent: message.sentAt && <Time at={message.sentAt} isPrecise />,
          'Message id': messageId,
          'Correlation id': message.correlationId,
          'Routing key': message.routingKey,
          Subject: message.subject,
          'Reply to': message.replyTo,
          Group: message.groupId,
          Encoding: message.contentEncoding,
          Priority: message.priority,
          Durable: message.durable,
          Key: key,
        })}
      />
      <Facts title="Broker's headers" facts={headerFacts(message.brokerHeaders)} />
    </section>
  );
}
