import type { Hazard } from '../../../model/hazard.ts';
import type { Wildcards } from '../../../model/wildcards.ts';
import { addressProblem, type NameProblem } from '../address-names.ts';
import { whyNotXmlName } from '../export/names.ts';
import { type Check, failedChecks, filterProblem, textProblem, unsafe, wordProblem } from '../routing/validate.ts';
import type { Topology } from './model.ts';

function* checksOf({ kind, name, spec }: Topology, wildcards: Wildcards): Generator<Check> {
  const nameProblem = (text: string): NameProblem | null =>
    unsafe(text.includes('::') && 'The broker splits a name at `::`.') ??
    addressProblem(text, wildcards) ??
    textProblem(text);
  yield ['name', name, kind === 'BRIDGE' ? (text) => unsafe(whyNotXmlName(text)) : nameProblem];
  if (kind === 'ADDRESS') return;
  if (spec.filter !== null) yield ['filter', spec.filter, (text) => filterProblem(text, false)];
  if (kind === 'ARTEMIS_QUEUE') {
    if (spec.address !== name) yield ['address', spec.address, nameProblem];
    if (spec.lastValueKey !== null) yield ['lastValueKey', spec.lastValueKey, wordProblem];
    return;
  }
  yield ['queue', spec.queue, nameProblem];
  for (const connector of spec.staticConnectors) yield ['staticConnectors', connector, wordProblem];
  if (spec.forwardingAddress !== null) yield ['forwardingAddress', spec.forwardingAddress, wordProblem];
  if (spec.user !== null) yield ['user', spec.user, wordProblem];
}

export function validateTopology(resource: Topology, wildcards: Wildcards): Hazard[] {
  return failedChecks(checksOf(resource, wildcards));
}
