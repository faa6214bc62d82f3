import type { JSX } from 'preact';
import type { OwnedFragment, QueueCountsFragment } from '../generated/graphql.ts';
import { type Change, ChangeButton } from '../resources/changes.tsx';
import { type FileEntry, isMissing } from '../resources/status.tsx';
import { hrefOf } from '../routes.ts';
import { Badge, StateBadge } from '../ui/badge.tsx';
import { plural, present } from '../ui/format.ts';

export interface Box {
  kind: string;
  name: string;
  href?: string;
  facts?: string[];
  /** Tapline's record of it, which alone makes it ours. */
  owned?: OwnedFragment | null;
  /** The broker was read in full, and does not have it here. */
  isAbsent?: boolean;
  /** How to take it over, if it is not ours. */
  adoption?: Change;
}

/** Something of ours, with what would make it permanent. */
export interface Holding {
  owned: OwnedFragment;
  entry?: Parameters<typeof FileEntry>[0];
}

/** The routing of an address or an exchange, in the same terms for both vendors. A path is boxes from left to right. */
export interface Routing {
  centre: Box;
  inbound: Box[];
  outbound: Box[][];
  holdings: Holding[];
  lists: Listing[];
  /** What can be added here, with the values that its form starts from. */
  additions: Change[];
}

/** A list that a picture is drawn from; null if it could not be read. */
type Listing = { totalCount: number; nodes: unknown[]; unreadNodes: string[] } | null | undefined;

export function isWhole(list: Listing): boolean {
  return list != null && list.totalCount === list.nodes.length && list.unreadNodes.length === 0;
}

/**
 * A list of the broker's, followed by what our records have and it lacks. So what was deleted by hand stays in sight,
 * also before a reconcile pass has noticed.
 */
export function withRecorded<Item extends { ownership?: { id: string } | null }>(
  list: (NonNullable<Listing> & { nodes: Item[] }) | null | undefined,
  recorded: Item[],
  isRead: boolean = isWhole(list),
): (Item & { isAbsent?: boolean })[] {
  const listed: Item[] = list?.nodes ?? [];
  const lacking = recorded.filter((each) => listed.every(({ ownership }) => ownership?.id !== each.ownership?.id));
  return [...listed, ...lacking.map((each) => ({ ...each, isAbsent: isRead }))];
}

/** The cards of these have nothing to say unless something happened. */
export function troubled(owned: OwnedFragment | null | undefined): OwnedFragment | undefined {
  return owned && (owned.status.state !== 'READY' || owned.status.lastRepair) ? owned : undefined;
}

export function tapBox(tap: OwnedFragment, ...facts: (string | false | null | undefined)[]): Box {
  const href = hrefOf({ view: 'tap', name: tap.name });
  return { kind: 'tap', name: tap.name, href, owned: tap, facts: present(...facts) };
}

export function queueFacts({
  messageCount,
  consumerCount,
}: Partial<Omit<QueueCountsFragment, '__typename'>> = {}): string[] {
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

function BoxView({ box: { kind, name, href, facts = [], owned, isAbsent, adoption } }: { box: Box }): JSX.Element {
  // A tap stands for many objects, and is still there without one of them.
  const isGone = isAbsent || (owned != null && owned.kind !== 'TAP' && isMissing(owned));
  return (
    <div class={present('box', owned && 'owned', isGone && 'missing').join(' ')}>
      <span class="row">
        <span class="kind">{kind}</span>
        {owned && <Badge tone="ours">Tapline</Badge>}
        {owned && owned.status.state !== 'READY' && <StateBadge state={owned.status.state} />}
        {isGone && <Badge tone="bad">missing</Badge>}
        {owned?.status.lastRepair && <Badge>repaired</Badge>}
        {adoption && !owned && <ChangeButton change={adoption} aria-label={`Adopt ${kind} ${name}`} />}
      </span>
      <strong>{href ? <a href={href}>{name}</a> : name}</strong>
      {facts.length > 0 && <span class="muted">{facts.join(' · ')}</span>}
    </div>
  );
}
