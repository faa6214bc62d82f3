import type { Resource } from '../../model/resource.ts';
import { fromVendors } from '../../port/registry.ts';
import type { InstallRequest } from '../../reconcile/changes/input.ts';
import { type InstallTapInput, tapSpecFrom } from '../../reconcile/changes/tap-input.ts';
import { type FieldChange, placeInFile, TAPS } from '../../reconcile/files/entry.ts';
import type { FileEntry, PlannedEntry } from '../../reconcile/files/files.ts';
import { ENTRY_ACTIONS } from '../../reconcile/files/plan.ts';
import { needs } from '../access/rules.ts';
import { builder, describedEnum } from '../builder.ts';
import type { Context } from '../context.ts';
import { FailureType, HazardCode, HazardType } from '../failure.ts';
import { type Plannable, plannable } from '../mutation.ts';
import { installReaders } from './changes.ts';
import { OwnedResource, ResourceKind } from './owned.ts';
import { PlanStepType } from './plan.ts';

/** Each list with its install mutation. */
function lists(): Map<string, string> {
  const places = [
    ...Object.values(fromVendors(({ resourceKinds }) => resourceKinds)).map(({ inFile }) => inFile),
    TAPS,
  ];
  return new Map(places.map(({ list, mutation }) => [list, mutation]));
}

const ResourcesInput = builder.inputRef<Record<string, object[] | null | undefined>>('ResourcesInput').implement({
  description: 'A file of resources. Each list holds the inputs of one install mutation, in any order.',
  fields: (t) =>
    Object.fromEntries(
      [...lists()].map(([list, mutation]) => [
        list,
        t.field({ type: [(plannable.get(mutation) as Plannable).type], description: `Inputs of \`${mutation}\`.` }),
      ]),
    ) as never,
});

function entriesIn(resources: Record<string, object[] | null | undefined>, context: Context): FileEntry[] {
  const readTap = (input: InstallTapInput): InstallRequest<Resource> => ({
    wanted: { kind: 'TAP', name: input.name, spec: tapSpecFrom(input, new Date()) },
    input,
  });
  return [...lists()].flatMap(([list, mutation]) => {
    const read = installReaders.get(mutation) ?? readTap;
    return (resources[list] ?? []).map((input, index) => ({ list, index, read: () => read(input as never, context) }));
  });
}

const FieldChangeType = builder.objectRef<FieldChange>('EntryChange').implement({
  description: 'A value in which an entry differs from its record.',
  fields: (t) => ({
    field: t.exposeString('field', { description: 'Its dotted path in the entry.' }),
    before: t.exposeString('before', { nullable: true, description: 'As JSON, or `(hidden)`; null for the default.' }),
    after: t.exposeString('after', { nullable: true, description: 'As JSON, or `(hidden)`; null for the default.' }),
  }),
});

const EntryAction = describedEnum('EntryAction', 'What applying a file does to one resource.', ENTRY_ACTIONS);

function mutationOf({ action, resource }: PlannedEntry): string | null {
  if (action === 'UNCHANGED' || !resource) return null;
  if (action === 'REMOVE') return 'removeResource';
  return action === 'RELEASE' ? 'release' : placeInFile(resource.kind).mutation;
}

const PlannedEntryType = builder.objectRef<PlannedEntry>('PlannedEntry').implement({
  description: 'What applying a file would do about one of its entries, or about a resource that it no longer has.',
  fields: (t) => ({
    action: t.expose('action', { type: EntryAction, description: 'It means nothing beside a `failure`.' }),
    list: t.string({
      nullable: true,
      description: "The entry's list; null if it has none.",
      resolve: ({ place }) => place?.list,
    }),
    index: t.int({
      nullable: true,
      description: 'Its place in that list, from 0.',
      resolve: ({ place }) => place?.index,
    }),
    broker: t.string({
      nullable: true,
      description: "Its broker's name. This and the next two are null for an entry that cannot be read.",
      resolve: ({ resource }) => resource?.broker,
    }),
    kind: t.field({
      type: ResourceKind,
      nullable: true,
      description: 'What it is.',
      resolve: ({ resource }) => resource?.kind,
    }),
    name: t.string({ nullable: true, description: "Its record's name.", resolve: ({ resource }) => resource?.name }),
    record: t.expose('existing', {
      type: OwnedResource,
      nullable: true,
      description: 'Its record now; null if it has none.',
    }),
    mutation: t.string({
      nullable: true,
      description: 'The mutation that does it; null if none is due.',
      resolve: mutationOf,
    }),
    changes: t.expose('changes', { type: [FieldChangeType], description: 'How the entry differs from the record.' }),
    steps: t.expose('steps', { type: [PlanStepType], description: 'The writes, as far as they can be told now.' }),
    hazards: t.expose('hazards', { type: [HazardType], description: 'Without those that an earlier entry ends.' }),
    unaccepted: t.expose('unaccepted', { type: [HazardCode], description: 'The codes of those that would refuse it.' }),
    failure: t.field({
      type: FailureType,
      nullable: true,
      description: 'Why it cannot be planned; null if it can.',
      resolve({ failure, hazards }) {
        // A hazard of the input alone is a mistake in the file.
        const mistake = hazards.find(({ field }) => field);
        const { message, field = null } = failure ?? mistake ?? {};
        const code = failure?.code ?? 'INVALID_INPUT';
        return message === undefined
          ? null
          : { isFailure: true as const, code, message, field, hazards: failure?.hazards ?? hazards };
      },
    }),
  }),
});

builder.queryFields((t) => ({
  planResources: t.field({
    ...needs(
      'operator',
      'Plans a whole file of resources, in the order in which to apply it. It changes nothing. Each entry needs the role of its mutation.',
      { takesFile: true },
    ),
    type: [PlannedEntryType],
    args: {
      resources: t.arg({ type: ResourcesInput, required: true, description: "The file's lists." }),
      set: t.arg.string({ description: 'The name that its installs give as `set`.' }),
      pruneOn: t.arg.stringList({
        description: 'The brokers on which to remove what the set made and the file lacks.',
      }),
      acceptHazards: t.arg({ type: [HazardCode], description: 'For those removals.' }),
    },
    resolve: (_root, { resources, ...options }, context) =>
      context.files.plan(entriesIn(resources, context), options, context.principal),
  }),
  exportResources: t.field({
    ...needs(
      'operator',
      "What Tapline owns, as a `ResourcesInput`. It holds transformers' properties, which may be secrets.",
    ),
    type: 'JSON',
    args: {
      broker: t.arg.string({ description: 'Only what is on this broker.' }),
      all: t.arg.boolean({ description: 'Adds what it could adopt, each with `adopt: true`. That reads the brokers.' }),
    },
    resolve: (_root, { broker, all }, { files }) => files.export(broker, all ?? false),
  }),
}));
