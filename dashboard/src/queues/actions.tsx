import type { ComponentChildren, JSX } from 'preact';
import type { QueueAction } from '../generated/graphql.ts';
import type { Route } from '../routes.ts';
import type { Choice, Place } from './place.ts';
import type { Message } from './read.ts';

export interface Subject {
  /** To follow a verb. */
  title: string;
  choice: Choice;
  /** The choice's filter, in words. */
  meaning?: string;
  /** Which group or message it is. */
  which?: string;
  /** Set if one message is meant. */
  message?: Message;
}

export interface Task extends Subject {
  action: QueueAction | 'EXPORT';
  isEdited?: boolean;
}

/** What a section needs that shows the result of a look. */
export interface ResultProps {
  route: Route<'queue'>;
  place: Place;
  choice: Choice;
  version: string;
  onTask(task: Task): void;
}

export const VERBS: Record<Task['action'], string> = {
  RETRY: 'Retry',
  MOVE: 'Move',
  DISCARD: 'Discard',
  EXPORT: 'Export',
};

interface Props {
  label: string;
  subject: Subject;
  onTask(task: Task): void;
  children?: ComponentChildren;
}

/** Each button only opens a dialog. */
export function Actions({ label, subject, onTask, children }: Props): JSX.Element {
  return (
    <fieldset class="row queue-actions" aria-label={label}>
      {children}
      {(Object.keys(VERBS) as Task['action'][]).map((action) => (
        <button key={action} type="button" onClick={() => onTask({ ...subject, action })}>
          {VERBS[action]}
        </button>
      ))}
    </fieldset>
  );
}
