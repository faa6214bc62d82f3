import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useQuery } from '../api/use-query.ts';
import { useHasRole } from '../role.ts';
import { hrefOf, type PageProps, type Route } from '../routes.ts';
import { Loaded, Notice } from '../ui/states.tsx';
import { Clients } from './clients.tsx';
import { Facts, type Queue, queueOf, Traits } from './facts.tsx';
import { Job, JobList } from './jobs.tsx';
import { goToNode, Messages } from './messages.tsx';
import { Pause } from './pause.tsx';
import type { Place } from './place.ts';
import { QueueFacts, QueueJobs } from './queries.ts';
import './queues.css';

export function Page({ route }: PageProps<'queue'>): JSX.Element {
  const { broker, name, vhost = '/', job } = route;
  const reading = useQuery(QueueFacts, { broker, name, vhost });
  const isOperator = useHasRole('OPERATOR');
  // One failed reading must not throw away a look, or an open dialog.
  const known = useRef<Queue | null | undefined>(undefined);
  const found = reading.data && queueOf(reading.data);
  if (found || !reading.problem) known.current = found;
  const queue = known.current;
  const isClients = queue && queue.ownership?.kind !== 'TAP' && !('internal' in queue && queue.internal);
  return (
    <>
      <header class="row">
        <h1>{name}</h1>
        {found && <Traits queue={found} />}
        <span class="muted grow">
          Queue on <a href={hrefOf({ view: 'broker', name: broker })}>{broker}</a>
          {queue && 'vhostName' in queue && `, in vhost ${queue.vhostName}`}
        </span>
        {isOperator && isClients && 'paused' in queue && <Pause broker={broker} queue={queue} />}
      </header>
      <Loaded what="Queue" reading={reading} pick={queueOf} ifAbsent={`There is no queue "${name}" that you may see.`}>
        {(facts) => <Facts broker={broker} queue={facts} />}
      </Loaded>
      {isOperator && job && <Job key={job} id={job} />}
      {!isOperator && (isClients || job) && (
        <Notice>Only an operator may see its messages and jobs, since no mask applies to a queue.</Notice>
      )}
      {isOperator && isClients && <Work route={route} queue={queue} />}
      {queue && <Clients route={route} isArtemis={'addressName' in queue} />}
    </>
  );
}

function placeOf({ broker, name, node }: Route<'queue'>, queue: Queue): Place {
  if ('vhostName' in queue) return { broker, queue: name, vhost: queue.vhostName };
  const needsNode = queue.perNode.length > 1 || queue.unreadNodes.length > 0;
  return { broker, queue: name, node: node ?? (needsNode ? queue.perNode[0]?.node : undefined) };
}

function Work({ route, queue }: { route: Route<'queue'>; queue: Queue }): JSX.Element | null {
  const place = placeOf(route, queue);
  const jobs = useQuery(QueueJobs, { broker: place.broker, vhost: place.vhost, queue: place.queue });
  // Which node comes first can change with each reading.
  useEffect(() => {
    if (place.node !== undefined && route.node === undefined) goToNode(place.node, { replace: true });
  }, [place.node, route.node]);
  if (!jobs.data && !jobs.problem) return null;
  const nodes = 'perNode' in queue ? queue.perNode : [];
  return (
    <>
      <Messages route={route} place={place} nodes={nodes} jobs={jobs.data?.queueJobs ?? []} />
      <JobList route={route} reading={jobs} />
    </>
  );
}
