import type { JSX } from 'preact';
import { graphql } from '../generated/gql.ts';
import type { OwnedFragment, QueueCountsFragment } from '../generated/graphql.ts';
import { hrefOf } from '../routes.ts';
import { Badge, StateBadge } from '../ui/badge.tsx';
import { plural, present } from '../ui/format.ts';

graphql(`
  fragment Owned on OwnedResource {
    id kind name driftNotice
    status { state detail drift { node name field expected actual } }
  }
`);

export interface Box {
  kind: string;
  name: string;
  href?: string;
  facts?: string[];
  /** Tapline's record of it, which alone makes it ours. */
  owned?: OwnedFragment | null;
}

/** Something of ours, with what would make it permanent. */
export interface Holding {
  owned: OwnedFragment;
  snippet?: { label: string; text: string };
  notes?: string[];
}

/** The routing of an address or an exchange, in the same terms for both vendors. A path is boxes from left to right. */
export interface Routing {
  centre: Box;
  inbound: Box[];
  outbound: Box[][];
  holdings: Holding[];
  /** The lists that it was drawn from; null for one that could not be read. */
  lists: ({ totalCount: number; nodes: unknown[]; unreadNodes: string[] } | null | undefined)[];
}

export function tapBox(tap: OwnedFragment, ...facts: (string | false | null | undefined)[]): Box {
  const href = hrefOf({ view: 'tap', name: tap.name });
  return { kind: 'tap', name: tap.name, href, owned: tap, facts: present(...facts) };
}

export function queueFacts({ messageCount, consumerCount }: Partial<QueueCountsFragment> = {}): string[] {
  return present(
    messageCount == null ? 'depth unknown' : plural(messageCount, 'message'),
    consumerCount != null && plural(consumerCount, 'consumer'),
  );
}

export function Picture({ routing: { centre, inbound, outbound } }: { routing: Routing }): JSX.Element {
  return (
    <div class="picture">
      {inbound.length > 0 && (
        <ul class="inbound" aria-label="Comes from">
          {inbound.map((box, index) => (
            <li key={index}>
              <BoxView box={box} />
            </li>
          ))}
        </ul>
      )}
      <div class="centre">
        <BoxView box={centre} />
      </div>
      {outbound.length > 0 && (
        <ul class="outbound" aria-label="Goes to">
          {outbound.map((path, index) => (
            <li key={index}>
              {path.map((box) => (
                <BoxView key={box.kind} box={box} />
              ))}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

function BoxView({ box: { kind, name, href, facts = [], owned } }: { box: Box }): JSX.Element {
  return (
    <div class={owned ? 'box owned' : 'box'}>
      <span class="row">
        <span class="kind">{kind}</span>
        {owned && <Badge tone="ours">Tapline</Badge>}
        {owned && owned.status.state !== 'READY' && <StateBadge state={owned.status.state} />}
      </span>
      <strong>{href ? <a href={href}>{name}</a> : name}</strong>
      {facts.length > 0 && <span class="muted">{facts.join(' · ')}</span>}
    </div>
  );
}
