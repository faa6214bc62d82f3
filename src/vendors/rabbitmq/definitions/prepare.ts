import { Failure } from '../../../model/failure.ts';
import type { PreparedRestore, RestoreRequest } from '../../../port/definitions.ts';
import type { RabbitNode } from '../node.ts';
import { applyRestore } from './apply.ts';
import { isDefinitions, readDocument } from './document.ts';
import { parseStrictly } from './json.ts';
import { intoNewVhost } from './new-vhost.ts';
import { ownedEntries } from './owned.ts';
import { planRestore, scopeHazard } from './plan.ts';
import { readTarget } from './target.ts';
import { readUsage } from './usage.ts';

export async function prepareRestore(node: RabbitNode, request: RestoreRequest): Promise<PreparedRestore> {
  const { vhost, force } = request;
  const root = parseStrictly(request.text);
  if (!isDefinitions(root)) throw new Failure('INVALID_INPUT', 'The file does not hold RabbitMQ definitions.');
  const file = readDocument(root, vhost);
  const wrongScope = scopeHazard(file, vhost);
  if (wrongScope) {
    const refusal = new Failure('REFUSED', wrongScope.message, { hazards: [wrongScope] });
    return { objects: [], hazards: [wrongScope], apply: () => Promise.reject(refusal) };
  }

  const target = await readTarget(node, file, vhost);
  const owned = ownedEntries(request.owned);
  const usage = request.prune && !target.isNewVhost ? await readUsage(node, vhost) : null;
  const pruning = usage && { force, idle: usage.idle, needed: new Set([...usage.needed, ...owned.needed]) };
  const { steps, hazards } = planRestore(file, target, owned.objects, pruning);
  const prepared: PreparedRestore = {
    objects: steps.map(({ entry, action, detail }) => ({ section: entry.section, name: entry.label, action, detail })),
    hazards,
    apply: (run) => applyRestore(node, file, steps, request, run),
  };
  return vhost !== null && target.isNewVhost ? intoNewVhost(node, vhost, file, prepared) : prepared;
}
