import type { MessageFilter, MessageFilterInput } from '../model/message-filter.ts';
import { builder } from './builder.ts';

export const MessageFilterInputType = builder.inputRef<MessageFilterInput>('MessageFilter').implement({
  description: 'Which messages to take.',
  fields: (t) => ({ bodyContains: t.string({ description: 'Text in the body.' }) }),
});

/** A stored filter, as output. */
export const MessageFilterType = builder.objectRef<MessageFilter>('AppliedMessageFilter').implement({
  description: 'Which messages are taken.',
  fields: (t) => ({
    bodyContains: t.string({
      nullable: true,
      description: 'Text in the body.',
      resolve: (filter) => filter.bodyContains as string,
    }),
  }),
});
