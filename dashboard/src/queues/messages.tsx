import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type Route, setParams } from '../routes.ts';
import { parseQuery } from '../tail/query.ts';
import { count } from '../ui/format.ts';
import { Actions, type Task } from './actions.tsx';
import { Groups } from './groups.tsx';
import type { ListedJob } from './jobs.tsx';
import { MessageList } from './message-list.tsx';
import { type Choice, isNarrowed, type Place } from './place.ts';
import { TaskDialog } from './task-dialog.tsx';

type Search = Record<'where' | 'id' | 'by', string>;

const FIELDS: [keyof Search, title: string, example: string][] = [
  ['where', 'Only where', 'region = EU and amount > 0'],
  ['id', 'Only this message id', ''],
  ['by', 'Group by, in place of the cause', 'body.currency'],
];

/** What a queue's filter knows beyond a tap's. */
const ROOTS = ['origin'];

const meaningOf = (where: string): string | undefined => parseQuery(where, ROOTS)?.meaning;

function choiceOf(search: Search): Choice {
  const [query, id] = [parseQuery(search.where, ROOTS), search.id.trim()];
  return { filter: query && { where: query.filter.where }, ids: id ? [id] : undefined };
}

/** A message's key and its place in the list hold for one node only. */
export function goToNode(node: string, options?: { replace: boolean }): void {
  setParams({ node, message: undefined, from: undefined }, options);
}

interface Props {
  route: Route<'queue'>;
  place: Place;
  nodes: readonly { node: string; messageCount: string }[];
  /** Newest first. */
  jobs: readonly ListedJob[];
}

/** Finds a queue's messages, and offers what can be done to them. */
export function Messages({ route, place, nodes, jobs }: Props): JSX.Element {
  const { where = '', id = '', by = '', groups, read } = route;
  const [typed, setTyped] = useState<Search>({ where, id, by });
  useEffect(() => setTyped({ where, id, by }), [where, id, by]);
  const [task, setTask] = useState<Task>();

  const shown = { ...choiceOf({ where, id, by }), by: by || undefined };
  const listed = { ...shown, group: read === 'all' ? undefined : read };
  const version = jobs.find(({ state }) => state !== 'RUNNING')?.id ?? '';
  // What stands in the boxes counts, so that nothing acts on more than it seems to.
  const all = choiceOf(typed);
  const meaning = meaningOf(typed.where);
  const allTitle = isNarrowed(all) ? 'All that match' : 'All messages';

  const startOnShown = (each: Task): void => setTask({ ...each, meaning: each.choice.filter && meaningOf(where) });

  function show(looks: { groups?: string; read?: string }): void {
    const search = { where: typed.where.trim(), id: typed.id.trim(), by: typed.by.trim() };
    setParams({ ...search, groups: undefined, read: undefined, from: undefined, message: undefined, ...looks });
  }
  function submit(event: Event): void {
    event.preventDefault();
    show({ groups: 'shown' });
  }

  return (
    <>
      <section class="card stack" aria-label="Messages">
        <h2>Messages</h2>
        <form class="stack" onSubmit={submit}>
          <div class="fields">
            {place.node !== undefined && (
              <label>
                Node, since each has its own messages
                <select value={place.node} onChange={(event) => goToNode(event.currentTarget.value)}>
                  {nodes.every(({ node }) => node !== place.node) && <option>{place.node}</option>}
                  {nodes.map(({ node, messageCount }) => (
                    <option key={node} value={node}>
                      {node} ({count(messageCount)})
                    </option>
                  ))}
                </select>
              </label>
            )}
            {FIELDS.map(([key, title, example]) => (
              <label key={key}>
                {title}
                <input
                  value={typed[key]}
                  placeholder={example}
                  spellcheck={false}
                  onInput={(event) => setTyped({ ...typed, [key]: event.currentTarget.value })}
                />
              </label>
            ))}
          </div>
          {meaning && <p class="muted">Only where {meaning}</p>}
          <div class="row">
            <button type="submit" class="primary">
              {typed.by.trim() ? 'Group by value' : 'Group by cause'}
            </button>
            <button type="button" onClick={() => show({ read: 'all' })}>
              Read messages
            </button>
            <span class="muted grow queue-all">{allTitle}</span>
            <Actions
              label={allTitle}
              subject={{ title: allTitle.toLowerCase(), choice: all, which: all.ids?.[0], meaning }}
              onTask={setTask}
            />
          </div>
        </form>
      </section>
      {groups && (
        <Groups
          key={JSON.stringify([place, shown])}
          {...{ route, place, version }}
          choice={shown}
          onTask={startOnShown}
        />
      )}
      {read && (
        <MessageList
          key={JSON.stringify([place, listed, route.from])}
          {...{ route, place, version }}
          choice={listed}
          onTask={startOnShown}
        />
      )}
      {task && <TaskDialog place={place} task={task} jobs={jobs} onClose={() => setTask(undefined)} />}
    </>
  );
}
