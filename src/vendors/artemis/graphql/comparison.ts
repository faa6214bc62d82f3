import { needs } from '../../../graphql/access/rules.ts';
import { builder, describedEnum } from '../../../graphql/builder.ts';
import { oncePerRequest } from '../../../graphql/once.ts';
import { OwnedResource, ResourceKind } from '../../../graphql/resources/owned.ts';
import { compareFile } from '../comparison/compare.ts';
import {
  COVERAGES,
  type Comparison,
  DIFFERENCE_STATES,
  type Difference,
  EFFECTS,
  type FieldDifference,
  NOTE_CODES,
  type Note,
  type Outcome,
  type UnreadNode,
} from '../comparison/model.ts';

const DifferenceState = describedEnum('DifferenceState', 'How a file and a broker differ.', DIFFERENCE_STATES);
const FileEffect = describedEnum('FileEffect', 'What a file does to a divert or setting.', EFFECTS);
const FileCoverage = describedEnum('FileCoverage', 'How much a file says of one kind.', COVERAGES);
const NoteCode = describedEnum('ComparisonNoteCode', 'What a note is about. More values may come.', NOTE_CODES);

const OutcomeType = builder.objectRef<Outcome>('FileOutcome').implement({
  description: 'What happens to a divert or setting once the broker is given the file.',
  fields: (t) => ({
    effect: t.expose('effect', { type: FileEffect, description: 'For programs.' }),
    message: t.exposeString('message', { description: 'What happens, and why.' }),
  }),
});

const FieldDifferenceType = builder.objectRef<FieldDifference>('FieldDifference').implement({
  description: "One field on each side. Null is no value. Below the role `operator`, a transformer's are `(hidden)`.",
  fields: (t) => ({
    field: t.exposeString('field', { description: "A divert's field, an address setting's key, or a broker role." }),
    file: t.exposeString('file', { nullable: true, description: 'What the file gives, by inheritance too.' }),
    running: t.exposeString('running', { nullable: true, description: 'What the broker shows.' }),
    recorded: t.exposeString('recorded', { nullable: true, description: "What Tapline's record says." }),
  }),
});

const DifferenceType = builder.objectRef<Difference>('Difference').implement({
  description: "A divert or setting on which the file does not agree with one node or with Tapline's record.",
  fields: (t) => ({
    kind: t.expose('kind', { type: ResourceKind, description: 'What it is; never a tap.' }),
    name: t.exposeString('name', {
      description: "A divert's name or a setting's match. A section's tag, such as `<diverts>`, stands for all of it.",
    }),
    state: t.expose('state', { type: DifferenceState, description: 'The verdict.' }),
    message: t.exposeString('message', { description: 'The verdict in words.' }),
    node: t.exposeString('node', { nullable: true, description: 'The node; null if the file alone is the cause.' }),
    fields: t.expose('fields', { type: [FieldDifferenceType], description: 'The fields that the verdict is about.' }),
    ownership: t.expose('ownership', {
      type: OwnedResource,
      nullable: true,
      description: "Tapline's record of it; null if there is none.",
    }),
    onRestart: t.expose('onRestart', { type: OutcomeType, description: 'When this broker restarts with the file.' }),
    onReload: t.expose('onReload', { type: OutcomeType, description: 'When this broker reloads the file.' }),
    onFreshDeployment: t.expose('onFreshDeployment', {
      type: OutcomeType,
      description: 'When a broker with an empty journal starts with the file.',
    }),
  }),
});

const NoteType = builder.objectRef<Note>('ComparisonNote').implement({
  description: 'Something worth knowing that is no difference.',
  fields: (t) => ({
    code: t.expose('code', { type: NoteCode, description: 'For programs.' }),
    kind: t.expose('kind', { type: ResourceKind, nullable: true, description: 'What it is about; null for a node.' }),
    name: t.exposeString('name', { nullable: true, description: 'Its name or match; null for a node.' }),
    message: t.exposeString('message', { description: 'The cause and the remedy.' }),
  }),
});

const ScopeType = builder.objectRef<Comparison['scope'][number]>('ComparisonScope').implement({
  description: 'How far one kind was compared.',
  fields: (t) => ({
    kind: t.expose('kind', { type: ResourceKind, description: 'The kind.' }),
    coverage: t.expose('coverage', { type: FileCoverage, description: 'How much the file says of it.' }),
  }),
});

const UnreadNodeType = builder.objectRef<UnreadNode>('UncomparedNode').implement({
  description: 'A node that may be active, and could not be read.',
  fields: (t) => ({
    node: t.exposeString('node', { description: "The node's name." }),
    reason: t.exposeString('reason', { description: 'Why not.' }),
  }),
});

const ComparisonType = builder.objectRef<Comparison>('BrokerXmlComparison').implement({
  description: "How a broker.xml stands to the running broker and to Tapline's records.",
  fields: (t) => ({
    differences: t.expose('differences', {
      type: [DifferenceType],
      description: 'By kind and name, one for each node. What agrees is not listed.',
    }),
    notes: t.expose('notes', { type: [NoteType], description: 'What is worth knowing beside them.' }),
    scope: t.expose('scope', { type: [ScopeType], description: 'What was compared.' }),
    isFragment: t.exposeBoolean('isFragment', {
      description:
        'True without `<configuration>`, or with nothing but the three sections. What its settings inherit is then not compared.',
    }),
    comparedNodes: t.exposeStringList('comparedNodes', { description: 'The active nodes that were read.' }),
    unreadNodes: t.expose('unreadNodes', {
      type: [UnreadNodeType],
      description: 'Each is also among the differences, as `UNVERIFIABLE`.',
    }),
  }),
});

const IncludeInput = builder.inputType('IncludedFileInput', {
  description: 'What an `<xi:include>` stands for. The gateway never opens a path or URL that a file names.',
  fields: (t) => ({
    href: t.string({ required: true, description: "The include's `href`, as it is written." }),
    from: t.string({ description: 'The `name` of the file that has the include; null for broker.xml.' }),
    name: t.string({ description: 'What messages call the file. By default the `href`.' }),
    xml: t.string({ description: 'Its content. Null says that it does not exist, so that the fallback applies.' }),
  }),
});

const PropertiesInput = builder.inputType('PropertiesFileInput', {
  description: 'A file of broker properties, such as etc/broker.properties.',
  fields: (t) => ({
    name: t.string({ required: true, description: 'What messages call the file.' }),
    text: t.string({ required: true, description: 'Its content.' }),
  }),
});

/** Aliases must not multiply the work of one large file. */
const comparisonsOf = oncePerRequest((_xml: string) => new Map<string, Promise<Comparison>>());

builder.queryField('compareBrokerXml', (t) =>
  t.field({
    ...needs(
      'viewer',
      "Compares the diverts, address settings and security settings of a broker.xml with the running broker and with Tapline's records. It changes and stores nothing. Null, with an error, if the XML or the broker cannot be read.",
      { takesFile: true },
    ),
    type: ComparisonType,
    nullable: true,
    args: {
      broker: t.arg.string({ required: true, description: "The broker's name." }),
      xml: t.arg.string({
        required: true,
        description: 'A whole broker.xml, `<core>`, or any of its sections and their entries; up to 10 MB.',
      }),
      includes: t.arg({
        type: [IncludeInput],
        description: 'The included files, which count towards the 10 MB. One that is left out is `UNVERIFIABLE`.',
      }),
      properties: t.arg({
        type: [PropertiesInput],
        description: 'Laid over the XML in this order, as the broker does; up to 10 MB.',
      }),
      onlyNamed: t.arg.boolean({
        description: "Compares only what the text names, as suits one object's `brokerXml`. False unless given.",
      }),
    },
    resolve: (_root, input, context, info) => {
      const key = JSON.stringify([input.onlyNamed ?? false, input.broker, input.includes, input.properties]);
      const comparisons = comparisonsOf(input.xml, context, info);
      if (!comparisons.has(key)) comparisons.set(key, compareFile(input, context));
      return comparisons.get(key);
    },
  }),
);
