import { type Hazard, harmfulCodes } from '../model/hazard.ts';
import type { PlacedObject } from '../model/resource.ts';
import { fromVendors } from '../port/registry.ts';
import { type GatewayClient, Refusal } from './client.ts';
import { label, type OwnedRow } from './owned.ts';
import { CommandError } from './terminal.ts';

/** How one owned resource leaves the records. */
export interface Removal {
  resource: OwnedRow;
  mutation: 'removeResource' | 'release';
  input: object;
  /** What its plan showed. */
  hazards: Hazard[];
}

export interface RemovalResult {
  /** Set on a `Failure`. */
  message?: string;
  pending?: PlacedObject[];
  hazards?: Hazard[];
}

const HAZARDS = 'hazards { code severity message }';

const SELECTIONS: Record<Removal['mutation'], string> = {
  removeResource: `pending { kind name node } ${HAZARDS}`,
  release: '__typename',
};

function changeFor({ id, kind, name, brokerName: broker, adoptedAt, status }: OwnedRow): [Removal['mutation'], object] {
  const { file, outlivesTapline } = fromVendors((each) => each.resourceKinds)[kind] ?? {};
  // What was adopted stays, unless it would hide the broker's own file, or somebody has asked for its removal.
  // A queue's pending removal is dropped with its record, since finishing it would accept any loss.
  const isKept = outlivesTapline || (!file?.isHidden && adoptedAt !== null && status.state !== 'REMOVING');
  return isKept ? ['release', { broker, kind, name }] : ['removeResource', { id }];
}

/** A plan needs the same role as its mutation, so this throws for a caller who could not finish. */
export async function planRemoval(gateway: GatewayClient, resource: OwnedRow): Promise<Removal> {
  const [mutation, named] = changeFor(resource);
  // What somebody changes after the listing is not what was confirmed.
  const input = { ...named, ifGeneration: resource.generation };
  try {
    const query = `query ($change: ChangeInput!) { plan(change: $change) { ${HAZARDS} } }`;
    const { plan } = await gateway.request<{ plan: { hazards: Hazard[] } }>(query, { change: { [mutation]: input } });
    return { resource, mutation, input, hazards: plan.hazards };
  } catch (error) {
    if (!(error instanceof Refusal) || error.code === 'UNAUTHENTICATED') throw error;
    if (error.code === 'FORBIDDEN') {
      throw new CommandError(`Cannot remove the ${label(resource)}. ${error.message} Nothing was changed.`);
    }
    // A broker that is down has no plan, but a removal is still recorded for it.
    return { resource, mutation, input, hazards: [] };
  }
}

export async function remove(gateway: GatewayClient, { mutation, input, hazards }: Removal): Promise<RemovalResult> {
  const type = mutation.charAt(0).toUpperCase() + mutation.slice(1);
  const query = `mutation ($input: ${type}Input!) {
    result: ${mutation}(input: $input) { ... on Failure { message } ... on ${type}Success { ${SELECTIONS[mutation]} } }
  }`;
  const acceptHazards = harmfulCodes(hazards);
  try {
    return (await gateway.request<{ result: RemovalResult }>(query, { input: { ...input, acceptHazards } })).result;
  } catch (error) {
    if (error instanceof Refusal) return { message: error.message };
    throw error;
  }
}
