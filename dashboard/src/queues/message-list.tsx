import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { hrefOf, setParams } from '../routes.ts';
import { count, present, size, words } from '../ui/format.ts';
import { Empty, Notice } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import type { ResultProps } from './actions.tsx';
import { Look, type Looking } from './look.tsx';
import { MessageDetails } from './message.tsx';
import { doubtsOf, type Looked } from './place.ts';
import { type Message, readMessages } from './read.ts';

const PAGE_SIZE = 50;
const PREVIEW_LENGTH = 200;

interface Page {
  messages: Message[];
  hasMore: boolean;
  doubts: string[];
}

/** Waiting messages in their order, a page at a time. A queue has no cursors, so each page is a look from the head. */
export function MessageList(props: ResultProps): JSX.Element {
  const { route, place, choice, version } = props;
  const from = /^\d{1,9}$/.test(route.from ?? '') ? Number(route.from) : 0;
  const section = useRef<HTMLElement>(null);
  useEffect(() => {
    // A link to a job shows the job.
    if (!document.activeElement?.matches('.queue-job')) section.current?.focus();
  }, []);

  async function run(looking: Looking): Promise<Looked<Page>> {
    const messages: Message[] = [];
    let seen = 0;
    const { success: end, failure } = await readMessages({ ...place, ...choice }, looking, (batch) => {
      for (const message of batch) if (seen++ >= from && messages.length < PAGE_SIZE) messages.push(message);
      return seen <= from + PAGE_SIZE;
    });
    if (!end) return { failure };
    const doubts = doubtsOf(end.isLast ? end : { ...end, unread: 0 });
    return { success: { messages, hasMore: seen > from + PAGE_SIZE, doubts } };
  }
  const turn = (to: number) => (): void => setParams({ from: to > 0 ? String(to) : undefined, message: undefined });

  return (
    <section class="card stack queue-messages" aria-label="Waiting messages" ref={section} tabIndex={-1}>
      <h2>{choice.group ? 'Messages of the group' : 'Waiting messages'}</h2>
      <Look place={place} verb="Look and read" version={version} run={run}>
        {({ messages, hasMore, doubts }) => (
          <>
            {(from > 0 || hasMore) && (
              <nav class="row" aria-label="Pages of messages">
                <span class="muted grow">
                  {messages.length > 0 && `${count(from + 1)} to ${count(from + messages.length)}`}
                  {hasMore && ', and there are more'}
                </span>
                <button type="button" disabled={from === 0} onClick={turn(from - PAGE_SIZE)}>
                  Previous
                </button>
                <button type="button" disabled={!hasMore} onClick={turn(from + PAGE_SIZE)}>
                  Next
                </button>
              </nav>
            )}
            {doubts.map((doubt) => (
              <Notice key={doubt} tone="warn">
                {doubt}
              </Notice>
            ))}
            <Rows {...props} messages={messages} />
            {messages.length === 0 && (
              <Empty>
                {from > 0 ? 'The messages end before this page.' : 'None was found among those that were read.'}
              </Empty>
            )}
          </>
        )}
      </Look>
    </section>
  );
}

function previewOf({ text, json, kind, sizeBytes }: Message['body']): string {
  const shown = text ?? (json == null ? null : JSON.stringify(json));
  return (
    shown?.slice(0, PREVIEW_LENGTH) ||
    present(kind && words(kind), sizeBytes && size(sizeBytes)).join(', ') ||
    'unknown'
  );
}

function Rows({ route, messages, onTask }: ResultProps & { messages: Message[] }): JSX.Element {
  // Messages that are alike in everything share a key, and the first stands for them.
  const opened = messages.findIndex(({ key }) => key === route.message);
  const alone = { ...route, id: route.message, where: undefined, read: 'all', from: undefined, groups: undefined };
  return (
    <>
      {route.message && opened < 0 && route.id !== route.message && (
        <Notice tone="warn">
          The message of this link is not on this page. It may have left the queue.{' '}
          <a href={hrefOf(alone)}>Search for it</a>
        </Notice>
      )}
      <ul class="queue-list">
        {messages.map((message, index) => {
          const { key, messageId, origin, sentAt, body } = message;
          const at = origin?.at ?? sentAt;
          return (
            <li key={index} class="stack">
              <a
                class="queue-message"
                href={hrefOf({ ...route, message: index === opened ? undefined : (key ?? undefined) })}
                aria-expanded={index === opened}
              >
                <span>{messageId ?? '(no id)'}</span>
                <code class="clip">{previewOf(body)}</code>
                <span class="muted">{at && <Time at={at} />}</span>
              </a>
              {index === opened && <MessageDetails message={message} onTask={onTask} />}
            </li>
          );
        })}
      </ul>
    </>
  );
}
