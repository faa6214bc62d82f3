import type { Contents } from '../../../port/definitions.ts';
import { type Document, SECTIONS } from './document.ts';
import { someOf } from './wording.ts';

/** What the stock broker.xml makes. */
const STOCK_NAMES = ['DLQ', 'ExpiryQueue'];

function* omissions({ bridges, nodes, differing }: Document): Generator<string> {
  yield 'Messages.';
  yield "The matches of settings that Tapline does not own, which Artemis cannot list. The backup has Tapline's own, and the effective address settings and grants of each address; an address that is made later may get others.";
  yield bridges.length > 0 ? `Bridges: ${someOf(bridges)}.` : 'Bridges.';
  yield 'Users, their passwords and their roles, acceptors, connectors, clustering, federation and all else in broker.xml.';
  yield "Taps, non-durable queues, and the broker's temporary, internal and retroactive objects, with any queue on those addresses.";
  yield 'Whether a queue is non-destructive or paused, who made it, its auto-delete delay and count, and whether a queue or address was auto-created.';
  if (nodes.length < 2) return;
  const first =
    differing.length > 0 ? ` They disagree on ${someOf(differing)}, where the first that has it counts.` : '';
  yield `Which node has what: the backup is the union of ${someOf(nodes)}.${first}`;
}

export function contentsOf(backup: Document): Contents {
  const sections = SECTIONS.map((name) => ({ name, names: backup[name].map((object) => object.name) }));
  const stock = [...backup.addresses, ...backup.queues].filter(({ name }) => STOCK_NAMES.includes(name));
  return {
    isVhost: false,
    vhost: null,
    brokerVersion: backup.brokerVersion,
    sections,
    summary: sections.map(({ name, names }) => `${name}=${names.length}`).join(' '),
    ownObjects: sections.flatMap(({ names }) => names).length - stock.length,
    omitted: [...omissions(backup)],
    containsCredentials: backup.diverts.some(
      ({ transformer }) => Object.keys(transformer?.properties ?? {}).length > 0,
    ),
  };
}
