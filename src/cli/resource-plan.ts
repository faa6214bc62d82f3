import type { Problem } from '../config/problems.ts';
import type { Hazard, HazardCode } from '../model/hazard.ts';
import { counted } from '../model/plural.ts';
import type { Resource, ResourceState } from '../model/resource.ts';
import type { FieldChange } from '../reconcile/files/entry.ts';
import type { EntryAction } from '../reconcile/files/plan.ts';
import type { GatewayClient } from './client.ts';
import { brokersNamed, label } from './owned.ts';
import { type FileOptions, type ResourceFile, refuseFile } from './resource-file.ts';
import { CommandError, EXIT, quoted } from './terminal.ts';

export interface PlanOptions extends FileOptions {
  url: string;
  prune?: boolean;
  accept?: HazardCode[];
  json?: boolean;
}

export interface Planned {
  action: EntryAction;
  list: string | null;
  index: number | null;
  broker: string;
  kind: Resource['kind'];
  name: string;
  record: {
    id: string;
    generation: number;
    set: string | null;
    status: { state: ResourceState; detail: string | null };
  } | null;
  mutation: string | null;
  changes: FieldChange[];
  steps: { description: string }[];
  hazards: Hazard[];
  unaccepted: HazardCode[];
  failure: { message: string; field: string | null } | null;
}

const PLAN = `query PlanResources($resources: ResourcesInput!, $set: String, $pruneOn: [String!], $accept: [HazardCode!]) {
  planResources(resources: $resources, set: $set, pruneOn: $pruneOn, acceptHazards: $accept) {
    action list index broker kind name mutation unaccepted
    record { id generation set status { state detail } }
    changes { field before after } steps { description } hazards { code severity message } failure { message field }
  }
}`;

/** One set may serve several brokers in turn, so it is pruned only where the file is. An empty file is on all. */
async function prunedBrokers(gateway: GatewayClient, file: ResourceFile, options: PlanOptions): Promise<string[]> {
  if (!options.prune) return [];
  if (file.set === null)
    throw new CommandError('To prune from standard input, name the set with --set.', EXIT.wrongCall);
  if (options.broker !== undefined) return [options.broker];
  return file.brokers.length > 0 ? file.brokers : (await brokersNamed(gateway, undefined)).map(({ name }) => name);
}

/** Throws if an entry cannot be planned. */
export async function planFile(gateway: GatewayClient, file: ResourceFile, options: PlanOptions): Promise<Planned[]> {
  const pruneOn = await prunedBrokers(gateway, file, options);
  const variables = { resources: file.lists, set: file.set, pruneOn, accept: options.accept };
  const { planResources: plan } = await gateway.request<{ planResources: Planned[] }>(PLAN, variables);
  const problems = plan.flatMap(({ list, index, failure, ...resource }): Problem[] => {
    if (!failure) return [];
    if (list === null) return [{ path: [], message: `The ${label(resource)} cannot be pruned. ${failure.message}` }];
    const path = [list, index as number, ...(failure.field?.split('.') ?? [])];
    return [{ path, line: file.lineOf(path), message: failure.message }];
  });
  if (problems.length > 0) throw refuseFile(file.name, problems);
  return plan;
}

export function isDue({ action }: Planned): boolean {
  return action !== 'UNCHANGED';
}

export function titleOf(entry: Planned): string {
  return `${label(entry)} on ${quoted(entry.broker)}`;
}

const SIGNS: Record<EntryAction, string> = {
  CREATE: '+',
  ADOPT: '<',
  UPDATE: '~',
  UNCHANGED: '!',
  REMOVE: '-',
  RELEASE: '>',
};
const MAX_VALUE_LENGTH = 200;

function shown(value: string | null): string {
  if (value === null) return '(default)';
  return value.length > MAX_VALUE_LENGTH ? `${value.slice(0, MAX_VALUE_LENGTH)}…` : value;
}

function remarksOn({ action, record }: Planned, file: ResourceFile): string[] {
  const { set, status } = record as NonNullable<Planned['record']>;
  return [
    ...(action === 'UNCHANGED' && status.state !== 'READY' ? [`${status.state}: ${status.detail ?? ''}`] : []),
    ...(set !== null && set !== file.set
      ? [`The set ${quoted(set)} made it, and removes it when it is pruned there.`]
      : []),
  ];
}

function entryLines(entry: Planned, file: ResourceFile): string[] {
  const { action, list, index, changes, steps, hazards, unaccepted } = entry;
  const place = list === null ? '' : ` (${file.name}:${file.lineOf([list, index as number])})`;
  const title = `${SIGNS[action]} ${action.toLowerCase()} ${titleOf(entry)}${place}`;
  if (action === 'UNCHANGED') return [title, ...remarksOn(entry, file).map((line) => `    ${line}`)];
  const values = changes
    .filter(({ field, after }) => action === 'UPDATE' || field !== 'name' || after !== JSON.stringify(entry.name))
    .map(({ field, before, after }) => `${field}: ${action === 'UPDATE' ? `${shown(before)} -> ` : ''}${shown(after)}`);
  // Where the record already agrees, or somebody else's object is changed, only the steps show what happens.
  const writes = action === 'ADOPT' || (action === 'UPDATE' && values.length === 0) ? steps : [];
  const codes = unaccepted.filter(
    (code) => !hazards.some((each) => each.code === code && each.severity === 'BLOCKING'),
  );
  const remedy = list === null ? `--accept ${codes.join(' ')}` : `acceptHazards: [${codes.join(', ')}]`;
  const details = [
    ...values,
    ...writes.map(({ description }) => description),
    ...(action === 'UPDATE' ? remarksOn(entry, file) : []),
    ...hazards.map(({ severity, code, message }) => `${severity} ${code}: ${message}`),
    ...(unaccepted.length > 0
      ? [`REFUSED.${codes.length === unaccepted.length ? ` To go ahead, add ${remedy}` : ''}`]
      : []),
  ];
  return [title, ...details.map((line) => `    ${line}`)];
}

/** What is unchanged is only counted, unless it is not working or is another set's. */
export function planLines(plan: readonly Planned[], file: ResourceFile): string[] {
  const count = (action: EntryAction): number => plan.filter((each) => each.action === action).length;
  const due = (['CREATE', 'ADOPT', 'UPDATE', 'REMOVE', 'RELEASE'] as const)
    .filter((action) => count(action) > 0)
    .map((action) => `${count(action)} to ${action.toLowerCase()}`);
  const refused = plan.filter(({ unaccepted }) => unaccepted.length > 0).length;
  const summary = `${due.length > 0 ? due.join(', ') : 'Nothing to do'}; ${counted(count('UNCHANGED'), 'resource')} unchanged.`;
  return [
    ...plan.filter((each) => isDue(each) || remarksOn(each, file).length > 0).flatMap((each) => entryLines(each, file)),
    refused > 0 ? `${summary} ${refused} would be refused.` : summary,
  ];
}

export function planJson(plan: readonly Planned[], { set, lineOf }: ResourceFile): object {
  const entries = plan.map(({ failure: _, ...entry }) => ({
    ...entry,
    line: entry.list === null ? null : lineOf([entry.list, entry.index as number]),
  }));
  return { set, entries };
}
