import { builder, describedEnum } from '../../../graphql/builder.ts';
import { type Grant, PERMISSIONS } from '../settings/grant.ts';

const Permission = describedEnum('Permission', 'What a broker role may do with an address.', PERMISSIONS);

export const GrantType = builder.objectRef<Grant>('Grant').implement({
  description: "One broker role's permissions.",
  fields: (t) => ({
    role: t.exposeString('role', { description: 'The role, as the broker names it.' }),
    permissions: t.expose('permissions', { type: [Permission], description: 'What it may do.' }),
  }),
});

export const GrantInput = builder.inputType('GrantInput', {
  description: "One broker role's permissions.",
  fields: (t) => ({
    role: t.string({ required: true, description: 'The role, as the broker names it.' }),
    permissions: t.field({ type: [Permission], required: true, description: 'What it may do.' }),
  }),
});
