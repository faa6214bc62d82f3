import type { Narrowing, Principal, Role } from '../../model/principal.ts';
import { builder } from '../builder.ts';
import { findable, Node } from '../node.ts';
import { needs } from './rules.ts';

const RoleType = builder.enumType('CallerRole', {
  description: 'What a caller may do. Each role may do all that the ones before it may.',
  values: {
    VIEWER: { value: 'viewer' as Role, description: 'Reads brokers, records and status, and no message.' },
    READER: { value: 'reader' as Role, description: 'Also reads messages.' },
    OPERATOR: { value: 'operator' as Role, description: 'Also changes taps and routing.' },
    ADMIN: { value: 'admin' as Role, description: 'Also handles security settings, accounts and backups.' },
  },
});

const NarrowingType = builder.objectRef<Narrowing>('Narrowing').implement({
  description: 'What a grant is limited to. Every list that is not null must hold.',
  fields: (t) => {
    const list = (key: Exclude<keyof Narrowing, 'syntaxes'>, description: string) =>
      t.stringList({ nullable: true, description, resolve: (narrowing) => narrowing[key] });
    return {
      brokers: list('brokers', "Brokers, by their names in Tapline's configuration."),
      vhosts: list('vhosts', 'RabbitMQ vhosts, by their whole names.'),
      addresses: list('addresses', 'Patterns for Artemis addresses, and for RabbitMQ exchanges and queues.'),
    };
  },
});

const Viewer = builder.objectRef<Principal>('Viewer').implement({
  interfaces: [Node],
  description: 'The caller, and their grant.',
  fields: (t) => ({
    id: t.exposeID('id', { description: 'The principal: `local`, `token:<name>` or `oidc:<issuer>#<sub>`.' }),
    role: t.field({ type: RoleType, description: 'What they may do.', resolve: ({ role }) => role as Role }),
    narrowing: t.field({
      type: NarrowingType,
      nullable: true,
      description: 'Where they may do it; null for everywhere.',
      resolve: ({ narrowing }) => narrowing,
    }),
  }),
});

builder.queryField('viewer', (t) =>
  t.field({
    ...needs('viewer', 'Who is calling, so that a front end can offer only what will be allowed.'),
    type: Viewer,
    resolve: (_root, _args, { principal }) => principal,
  }),
);

findable(Viewer.name, {
  rule: 'viewer',
  isPlain: true,
  find: ([id], { principal }) => (id === principal.id ? principal : null),
});
