import type { Refusal } from '../api/mutate.ts';
import { count, plural, present } from '../ui/format.ts';

/** A queue whose messages can be read. Only one on RabbitMQ has a `vhost`. */
export interface Place {
  broker: string;
  queue: string;
  vhost?: string;
  node?: string;
}

/** Which of its messages are meant. With nothing, all are. */
export interface Choice {
  ids?: string[];
  filter?: { where: string };
  group?: string;
  by?: string;
}

export type Coverage = Record<'total' | 'matched' | 'unsearched' | 'unread', number>;

export type Looked<Result> = { success: Result; failure?: never } | { success?: never; failure: Refusal };

export const isNarrowed = ({ ids, filter, group }: Choice): boolean => Boolean(ids || filter || group);

/** What a look could not tell. */
export function doubtsOf({ unsearched, unread }: Pick<Coverage, 'unsearched' | 'unread'>): string[] {
  return present(
    unsearched > 0 &&
      `It could not be decided whether to include ${plural(unsearched, 'message')}, as when a body cannot be decoded.`,
    unread > 0 && `${plural(unread, 'message')} could not be read: in delivery, scheduled or gone.`,
  );
}

export const partOf = (part: number, total: number): string => `${count(part)} of ${plural(total, 'message')}`;
