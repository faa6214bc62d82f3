import { requireRole } from '../../access/roles.ts';
import type { Declared } from '../../model/resource.ts';
import { resourceKind } from '../../port/registry.ts';
import type { Released } from '../../reconcile/changes/handover.ts';
import { needs } from '../access/rules.ts';
import { builder, vendorEnum } from '../builder.ts';
import { HazardType, orFailure, resultOf } from '../failure.ts';
import { guardFields } from '../guards.ts';
import { OwnedResource } from './owned.ts';
import { declaredKinds } from './status.ts';

const ReleasableKind = vendorEnum<Declared['kind']>(
  'ReleasableKind',
  'What can stay on a broker without Tapline.',
  declaredKinds,
);

export const ReleaseInput = builder.inputType('ReleaseInput', {
  description: 'What Tapline is to stop owning.',
  fields: (t) => ({
    broker: t.string({ required: true, description: "The broker's name." }),
    kind: t.field({ type: ReleasableKind, required: true, description: 'What it is.' }),
    name: t.string({ required: true, description: 'Its name, as `ownedResources` gives it.' }),
    brokerXml: t.string({
      description:
        "The broker.xml that the broker has loaded, or the part that holds this object. If given, it must hold it as recorded, and a setting's runtime entry is cleared so that it no longer masks the file.",
    }),
    ...guardFields(t),
  }),
});

const ReleaseSuccess = builder.objectRef<Released>('ReleaseSuccess').implement({
  description: 'The record is gone, and the object goes on working.',
  fields: (t) => ({
    resource: t.expose('resource', { type: OwnedResource, description: 'The record as it last was.' }),
    hazards: t.expose('hazards', { type: [HazardType], description: 'Notices.' }),
    runtimeEntryCleared: t.exposeBoolean('isEntryCleared', {
      description: "Whether a setting's runtime entry was cleared. A divert needs none of that: there the file wins.",
    }),
  }),
});

const ReleaseResult = resultOf('ReleaseResult', ReleaseSuccess);

builder.mutationField('release', (t) =>
  t.field({
    ...needs(
      'operator',
      'Forgets a divert, setting, exchange binding or policy, and leaves it on the broker. A security setting takes the role `admin`.',
    ),
    type: ReleaseResult,
    args: { input: t.arg({ type: ReleaseInput, required: true, description: 'What to release.' }) },
    resolve: (_root, { input }, { handover, principal }) => {
      requireRole(principal, resourceKind(input.kind).role);
      return orFailure(() => handover.release(input, principal));
    },
  }),
);
