import { NO_ANSWER } from '../api/client.ts';
import { subscribe } from '../api/subscribe.ts';
import { graphql } from '../generated/gql.ts';
import type { QueueMessagesInput, WaitingMessageFragment } from '../generated/graphql.ts';
import type { Looking } from './look.tsx';
import { type Coverage, type Looked, partOf } from './place.ts';

// An export has these fields, in this order, as the command's has.
const QueueMessages = graphql(`
  subscription QueueMessages($input: QueueMessagesInput!) {
    queueMessages(input: $input) { isLast total matched unsearched unread messages { ...WaitingMessage } }
  }
  fragment WaitingMessage on QueuedMessage {
    key origin { address queue routingKey reason error at }
    routingKey messageId messageIdType correlationId correlationIdType replyTo subject groupId groupSequence contentType
    contentEncoding sentAt priority durable damage headers { name type value } brokerHeaders { name type value }
    body { ...WaitingBody }
  }
  fragment WaitingBody on QueuedBody { kind sizeBytes truncated base64 text json rendering decodeError { code message } }
`);

export type Message = WaitingMessageFragment;

/** Gives each batch to `take`, until that answers false. A stream that ends before either is a failure. */
export async function readMessages(
  input: QueueMessagesInput,
  { acceptHazards, signal, onProgress }: Looking,
  take: (messages: Message[]) => boolean,
): Promise<Looked<Coverage & { isLast: boolean }>> {
  const enough = new AbortController();
  let end: (Coverage & { isLast: boolean }) | undefined;
  const problem = await subscribe(
    QueueMessages,
    { input: { ...input, acceptHazards } },
    ({ queueMessages: { messages, ...coverage } }) => {
      onProgress(partOf(coverage.total - coverage.unread, coverage.total));
      if (take(messages) && !coverage.isLast) return;
      end = coverage;
      enough.abort();
    },
    AbortSignal.any([signal, enough.signal]),
  );
  return end ? { success: end } : { failure: problem ?? NO_ANSWER };
}
