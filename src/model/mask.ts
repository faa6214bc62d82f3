import type { Message } from './message.ts';
import type { TapSpec } from './tap.ts';

export function masked(messages: Message[], _spec: TapSpec): Message[] {
  return messages;
}
