import { scopeOf } from '../../../access/grant.ts';
import { hasRole } from '../../../access/roles.ts';
import { Failure } from '../../../model/failure.ts';
import { whole } from '../../../model/place.ts';
import type { Principal } from '../../../model/principal.ts';
import { activeNodes, type Fleet } from '../../../port/fleet.ts';
import type { Owned } from '../../../reconcile/owned.ts';
import { isArtemis } from '../broker.ts';
import { isRouting } from '../routing/model.ts';
import { type Companions, readBrokerFile } from './file.ts';
import { findingsInFile, findingsOnNode, sectionsOf } from './findings.ts';
import { type Comparison, type Difference, type Findings, type UnreadNode, unverifiable } from './model.ts';

export interface ComparisonInput extends Companions {
  broker: string;
  xml: string;
  onlyNamed?: boolean | null | undefined;
}

export interface ComparisonParts {
  fleet: Fleet;
  owned: Owned;
  principal: Principal;
}

function byKindAndName(a: Difference, b: Difference): number {
  const [one, other] = [`${a.kind} ${a.name}`, `${b.kind} ${b.name}`];
  return one < other ? -1 : Number(one > other);
}

/** Compares a file with each active node and with our records. Throws if no node can be read. */
export async function compareFile(input: ComparisonInput, parts: ComparisonParts): Promise<Comparison> {
  const { fleet, owned, principal } = parts;
  const broker = fleet.require(input.broker);
  if (!isArtemis(broker)) {
    throw new Failure('UNSUPPORTED', `Broker ${JSON.stringify(broker.name)} has no broker.xml.`, { field: 'broker' });
  }
  scopeOf(principal).require(whole(broker.name), 'the whole broker, which a comparison speaks of');
  const file = readBrokerFile(input.xml, input.onlyNamed ?? false, input);
  const scope = sectionsOf(file).map(([kind, { coverage }]) => ({ kind, coverage }));
  const inFile = findingsInFile(file);
  const [inspection, ownership] = await Promise.all([fleet.inspect(broker), owned.on(broker.name)]);
  const request = {
    records: [...ownership.declared.filter(isRouting), ...ownership.taps],
    maySeeSecrets: hasRole(principal, 'operator'),
  };

  const results = await Promise.all(
    activeNodes(broker, inspection).map(async (node) => {
      const outcome = await findingsOnNode(file, broker.node(node), request).catch((error: unknown) => {
        if (error instanceof Failure) return error;
        throw error;
      });
      return { node, outcome };
    }),
  );
  const compared: (Findings & { node: string })[] = [];
  const unreadNodes: UnreadNode[] = inspection.nodes
    .filter(({ active }) => active === null)
    .map(({ name, health }) => ({ node: name, reason: health.detail ?? 'It did not answer.' }));
  for (const { node, outcome } of results) {
    if (outcome instanceof Failure) unreadNodes.push({ node, reason: outcome.message });
    else compared.push({ node, ...outcome });
  }
  if (compared.length === 0) throw results[0]?.outcome;

  const found = compared.flatMap(({ node, differences }) =>
    differences.map((difference) => ({ ...difference, node, ownership: ownership.of(difference) })),
  );
  // A client that reads only the differences must not take an unread node for one that agrees.
  const unread = unreadNodes.flatMap(({ node, reason }) =>
    scope
      .filter(({ coverage }) => coverage !== 'NONE')
      .map(({ kind }) => ({ ...unverifiable(kind, null, `Node ${node} could not be read. ${reason}`), node })),
  );
  const notes = [inFile, ...compared].flatMap((findings) => findings.notes);
  return {
    isFragment: file.isFragment,
    scope,
    comparedNodes: compared.map(({ node }) => node),
    unreadNodes,
    differences: [...inFile.differences, ...found, ...unread].sort(byKindAndName),
    notes: [...new Map(notes.map((note) => [JSON.stringify(note), note])).values()],
  };
}
