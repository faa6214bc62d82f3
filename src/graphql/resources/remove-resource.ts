import { requireRole } from '../../access/roles.ts';
import { Failure } from '../../model/failure.ts';
import type { Resource } from '../../model/resource.ts';
import { resourceKind } from '../../port/registry.ts';
import type { Guards } from '../../reconcile/changes/input.ts';
import type { Removal } from '../../reconcile/changes/removal.ts';
import { entityParts } from '../builder.ts';
import type { Context } from '../context.ts';
import { guardFields } from '../guards.ts';
import { mutation } from '../mutation.ts';
import { removed } from './changes.ts';

async function removalOf(
  { id, ...guards }: Guards & { id: string },
  { owned, principal }: Context,
): Promise<Resource & Guards> {
  const [, key] = entityParts(id);
  const resource = key && /^\w+$/.test(key) ? await owned.toChange(key) : undefined;
  if (!resource)
    throw new Failure('NOT_FOUND', 'Tapline owns nothing with this id. `ownedResources` lists what it owns.', {
      field: 'id',
    });
  if (resource.kind !== 'TAP') requireRole(principal, resourceKind(resource.kind).role);
  return { ...resource, ...guards };
}

mutation('removeResource', {
  role: 'operator',
  description:
    "Removes anything that Tapline owns, as its own `remove…` does and for the same role. A tap's messages stay.",
  argument: 'Which.',
  input: {
    description: 'Which of `ownedResources` to take off its broker.',
    fields: (t) => ({ id: t.id({ required: true, description: 'Its id.' }), ...guardFields(t) }),
  },
  async run(input, context): Promise<Removal> {
    const [which, { taps, routings, principal }] = [await removalOf(input, context), context];
    return which.kind === 'TAP' ? taps.remove(which, principal) : routings.remove(which, principal);
  },
  async plan(input, context) {
    const which = await removalOf(input, context);
    return which.kind === 'TAP' ? context.taps.planRemoval(which) : context.routings.planRemoval(which);
  },
  success: removed(),
});
