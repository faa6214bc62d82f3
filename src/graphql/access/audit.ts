import { AUDIT_ACTIONS, AUDIT_OUTCOMES, type AuditEvent } from '../../model/audit.ts';
import { invalid } from '../../model/input.ts';
import { builder, describedEnum, entityId } from '../builder.ts';
import { findable, Node, withSequence } from '../node.ts';
import { newestFirst, pageArguments } from '../paging/lists.ts';
import { connectionOf } from '../paging/paging.ts';
import { needs } from './rules.ts';

const AuditAction = describedEnum('AuditAction', 'What an audit event is about. More values may come.', AUDIT_ACTIONS);
const AuditOutcome = describedEnum('AuditOutcome', 'How an audited attempt ended.', AUDIT_OUTCOMES);

const AuditEventType = builder.objectRef<AuditEvent>('AuditEvent').implement({
  interfaces: [Node],
  description: 'An attempt, committed to the store before it was made.',
  fields: (t) => ({
    id: t.id({
      description: 'Opaque and unique.',
      resolve: ({ sequence }) => entityId('AuditEvent', String(sequence)),
    }),
    at: t.expose('at', { type: 'DateTime', description: "When it began, by the store's clock." }),
    actor: t.exposeString('actor', { description: "The caller's id, or `reconciler` for what no caller asked for." }),
    action: t.expose('action', { type: AuditAction, description: 'What kind of thing was attempted.' }),
    broker: t.exposeString('broker', {
      nullable: true,
      description: 'The broker, if the attempt named it or its tap.',
    }),
    node: t.exposeString('node', { nullable: true, description: 'The node that was written to.' }),
    description: t.exposeString('description', { description: 'What was attempted, in 4,000 characters at most.' }),
    outcome: t.expose('outcome', { type: AuditOutcome, description: 'How it ended.' }),
    detail: t.exposeString('detail', { nullable: true, description: 'Why it did not succeed, if that is known.' }),
    finishedAt: t.expose('finishedAt', {
      type: 'DateTime',
      nullable: true,
      description: 'When its last attempt ended; null while it is under way, and after a crash.',
    }),
    attempts: t.exposeInt('attempts', {
      description: 'More than 1 where the reconciler made the same write, with the same outcome, within an hour.',
    }),
  }),
});

const AuditFilter = builder.inputType('AuditFilter', {
  description: 'Which audit events. All that is given must hold.',
  fields: (t) => ({
    actor: t.string({ description: "A caller's id, or `reconciler`." }),
    broker: t.string({ description: "A broker's name." }),
    action: t.field({ type: AuditAction, description: 'Only this action.' }),
    outcome: t.field({ type: AuditOutcome, description: 'Only this outcome.' }),
    from: t.field({ type: 'DateTime', description: 'Begun at or after this time.' }),
    before: t.field({ type: 'DateTime', description: 'Begun before this time.' }),
  }),
});

const AuditEventConnection = connectionOf(AuditEventType);

builder.queryField('auditEvents', (t) =>
  t.field({
    ...needs('admin', 'Who did what, newest first, for as long as `audit.retention`. A narrowed grant is refused.'),
    type: AuditEventConnection,
    args: { filter: t.arg({ type: AuditFilter, description: 'Only these events.' }), ...pageArguments(t) },
    resolve: (_root, { filter, ...range }, { audit: { events } }) => {
      const query = filter ?? {};
      if (query.from && query.before && query.from >= query.before)
        throw invalid('filter.before', 'must be later than `filter.from`');
      return newestFirst(
        range,
        (newest) => events.list(query, newest),
        () => events.count(query),
      );
    },
  }),
);

findable(AuditEventType.name, {
  rule: 'auditEvents',
  find: ([key], { audit }) => withSequence(key, (range) => audit.events.list({}, range)),
});
