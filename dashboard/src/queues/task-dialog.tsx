import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { queuesOf } from '../brokers/listings.tsx';
import { Queues } from '../brokers/queries.ts';
import type { PlanQueueJobInput } from '../generated/graphql.ts';
import { CloseButton, Dialog } from '../ui/dialog.tsx';
import { type Task, VERBS } from './actions.tsx';
import { EditForm } from './edit-form.tsx';
import { Export } from './export.tsx';
import { JobPlan } from './job-plan.tsx';
import type { ListedJob } from './jobs.tsx';
import { isNarrowed, type Place } from './place.ts';

const SUGGESTIONS = 20;
/** Each search lists the broker's queues. */
const PAUSE_MS = 300;

type Details = Pick<PlanQueueJobInput, 'to' | 'set' | 'setHeaders'>;

interface Props {
  place: Place;
  task: Task;
  jobs: readonly ListedJob[];
  onClose(): void;
}

/** Asks for what a task still needs, and then plans it. */
export function TaskDialog({ task, jobs, onClose, ...props }: Props): JSX.Element {
  // The task stays with the node that it began on. On another, its key may name another message.
  const [place] = useState(props.place);
  const { action, title, choice, message, isEdited } = task;
  const [details, setDetails] = useState<Details | undefined>(action === 'MOVE' || isEdited ? undefined : {});
  // A message's key is also that of every one like it.
  const amount = { all: !isNarrowed(choice), first: message && 1 };
  const back = (
    <button type="button" onClick={() => setDetails(undefined)}>
      {action === 'MOVE' ? 'Choose another queue' : 'Edit on the way'}
    </button>
  );
  return (
    <Dialog
      title={`${VERBS[action]} ${title} in ${place.queue}${place.node ? ` on node ${place.node}` : ''}`}
      onClose={onClose}
    >
      {task.which && <p class="muted">{task.which}</p>}
      {task.meaning && <p>Only where {task.meaning}</p>}
      {/* It stays while the plan shows, so that nothing typed is lost on the way back. */}
      <div hidden={details !== undefined}>
        {action === 'MOVE' && <TargetForm place={place} onDone={(to) => setDetails({ to })} />}
        {action === 'RETRY' && <EditForm message={message} onDone={setDetails} />}
      </div>
      {action === 'EXPORT' && (
        <>
          <Export place={place} choice={choice} />
          <footer class="actions">
            <CloseButton>Close</CloseButton>
          </footer>
        </>
      )}
      {action !== 'EXPORT' && details && (
        <JobPlan
          place={place}
          input={{ ...place, ...choice, ...amount, ...details, action }}
          jobs={jobs}
          onStarted={onClose}
        >
          {back}
        </JobPlan>
      )}
    </Dialog>
  );
}

function TargetForm({ place, onDone }: { place: Place; onDone(to: string): void }): JSX.Element {
  const [to, setTo] = useState('');
  const [search, setSearch] = useState('');
  useEffect(() => {
    const timer = setTimeout(() => setSearch(to), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [to]);
  const order = { artemisSort: 'NAME', rabbitmqSort: 'NAME', direction: 'ASC' } as const;
  const range = { broker: place.broker, vhost: place.vhost, search, first: SUGGESTIONS };
  const { data } = useQuery(Queues, { ...range, ...order }, { polls: false, keep: true });
  const queues = (data && queuesOf(data)?.nodes) ?? [];
  const names = queues
    .filter(({ name, ownership }) => name !== place.queue && ownership?.kind !== 'TAP')
    .map(({ name }) => name);
  function submit(event: Event): void {
    event.preventDefault();
    onDone(names.includes(to) ? to : to.trim());
  }
  return (
    <form class="stack" onSubmit={submit}>
      <label>
        To the queue
        <input
          required
          list="move-targets"
          autocomplete="off"
          value={to}
          onInput={(event) => setTo(event.currentTarget.value)}
        />
      </label>
      <datalist id="move-targets">
        {names.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <p class="muted">They keep their origin, so a retry from there goes to the queue where they failed.</p>
      <footer class="actions">
        <CloseButton>Cancel</CloseButton>
        <button type="submit" class="primary">
          Preview
        </button>
      </footer>
    </form>
  );
}
