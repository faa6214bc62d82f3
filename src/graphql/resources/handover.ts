import { requireRole } from '../../access/roles.ts';
import type { Principal } from '../../model/principal.ts';
import type { Declared } from '../../model/resource.ts';
import { resourceKind } from '../../port/registry.ts';
import { vendorEnum } from '../builder.ts';
import { guardFields } from '../guards.ts';
import { mutation } from '../mutation.ts';
import { installed } from './changes.ts';
import { OwnedResource } from './owned.ts';
import { declaredKinds } from './status.ts';

const ReleasableKind = vendorEnum<Declared['kind']>(
  'ReleasableKind',
  'What can stay on a broker without Tapline.',
  declaredKinds,
);

function permitted<Input extends { kind: Declared['kind'] }>(input: Input, principal: Principal): Input {
  requireRole(principal, resourceKind(input.kind).role);
  return input;
}

/** Generation 0 keeps it from replacing a record, whose spec may hold what the broker does not show. */
const AS_LISTED = { isListed: true, ifGeneration: 0 };

mutation('adoptResource', {
  role: 'operator',
  description:
    'Takes over anything that `brokerResources` lists as adoptable, as the broker has it now. It writes nothing to the broker, and reports drift from then on.',
  argument: 'What to adopt.',
  input: {
    description: 'What Tapline is to own.',
    fields: (t) => ({
      broker: t.string({ required: true, description: "The broker's name." }),
      kind: t.field({ type: ReleasableKind, required: true, description: 'What it is.' }),
      name: t.string({ required: true, description: 'Its name, as `brokerResources` gives it.' }),
      reason: t.string({ description: 'Why, for whoever finds it later.' }),
    }),
  },
  run: (input, { handover, principal }) => handover.adopt({ ...permitted(input, principal), ...AS_LISTED }, principal),
  plan: (input, { handover, principal }) =>
    handover.planAdoption({ ...permitted(input, principal), ...AS_LISTED }, principal),
  success: installed(OwnedResource as never, "It is Tapline's now, as it was found."),
});

mutation('release', {
  role: 'operator',
  description: 'Forgets anything but a tap, and leaves it on the broker. A security setting takes the role `admin`.',
  argument: 'What to release.',
  takesFile: true,
  input: {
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
  },
  run: (input, { handover, principal }) => handover.release(permitted(input, principal), principal),
  plan: (input, { handover, principal }) => handover.planRelease(permitted(input, principal)),
  success: {
    description: 'The record is gone, and the object goes on working.',
    hazards: 'Notices.',
    fields: (t) => ({
      resource: t.expose('resource', { type: OwnedResource, description: 'The record as it last was.' }),
      runtimeEntryCleared: t.exposeBoolean('isEntryCleared', {
        description: "Whether a setting's runtime entry was cleared. A divert needs none of that: there the file wins.",
      }),
    }),
  },
});
