import { requireRole } from '../../access/roles.ts';
import { Failure } from '../../model/failure.ts';
import type { Resource } from '../../model/resource.ts';
import { resourceKind } from '../../port/registry.ts';
import type { Guards } from '../../reconcile/changes/input.ts';
import { needs } from '../access/rules.ts';
import { builder, entityKeys } from '../builder.ts';
import type { Context } from '../context.ts';
import { orFailure } from '../failure.ts';
import { guardFields } from '../guards.ts';
import { removalResult } from './results.ts';

export const RemoveResourceInput = builder.inputType('RemoveResourceInput', {
  description: 'Which of `ownedResources` to take off its broker.',
  fields: (t) => ({ id: t.id({ required: true, description: 'Its id.' }), ...guardFields(t) }),
});

export async function removalOf(
  { id, ...guards }: Guards & { id: string },
  { owned, principal }: Context,
): Promise<Resource & Guards> {
  const [key] = entityKeys(id);
  const resource = key && /^\w+$/.test(key) ? await owned.toChange(key) : undefined;
  if (!resource)
    throw new Failure('NOT_FOUND', 'Tapline owns nothing with this id. `ownedResources` lists what it owns.', {
      field: 'id',
    });
  if (resource.kind !== 'TAP') requireRole(principal, resourceKind(resource.kind).role);
  return { ...resource, ...guards };
}

const RemoveResourceResult = removalResult('RemoveResource', false);

builder.mutationField('removeResource', (t) =>
  t.field({
    ...needs(
      'operator',
      "Removes anything that Tapline owns, as its own `remove…` does and for the same role. A tap's messages stay.",
    ),
    type: RemoveResourceResult,
    args: { input: t.arg({ type: RemoveResourceInput, required: true, description: 'Which.' }) },
    resolve: (_root, { input }, context) =>
      orFailure(async () => {
        const which = await removalOf(input, context);
        return which.kind === 'TAP'
          ? context.taps.remove(which, context.principal)
          : context.routings.remove(which, context.principal);
      }),
  }),
);
