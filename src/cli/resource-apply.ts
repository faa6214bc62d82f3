import { counted } from '../model/plural.ts';
import { pause } from '../model/waiting.ts';
import { GatewayClient } from './client.ts';
import { type ResourceFile, readResourceFile } from './resource-file.ts';
import { isDue, type Planned, type PlanOptions, planFile, planJson, planLines, titleOf } from './resource-plan.ts';
import { CommandError, EXIT, printJson, requireConsent, textOutput } from './terminal.ts';

interface ApplyOptions extends PlanOptions {
  yes?: boolean;
  allowEmpty?: boolean;
}

/** How long a resource may take to settle, as a removed tap does while its buffer is read. */
const SETTLE_MS = 60_000;
const POLL_MS = 250;

const DONE = {
  CREATE: 'Created',
  ADOPT: 'Adopted',
  UPDATE: 'Updated',
  REMOVE: 'Removed',
  RELEASE: 'Released',
  UNCHANGED: 'Kept',
};

async function settled<Value>(read: () => Promise<Value>, isSettled: (value: Value) => boolean): Promise<Value> {
  for (const deadline = Date.now() + SETTLE_MS; ; await pause(POLL_MS)) {
    const value = await read();
    if (isSettled(value) || Date.now() > deadline) return value;
  }
}

async function carryOut(
  gateway: GatewayClient,
  entry: Planned,
  file: ResourceFile,
  options: ApplyOptions,
): Promise<void> {
  const { action, list, index, broker, kind, name, record, mutation } = entry;
  // What somebody changes after the plan is not what was confirmed.
  const ifGeneration = record?.generation ?? 0;
  const input =
    list !== null
      ? { ...file.lists[list]?.[index as number], set: file.set }
      : action === 'RELEASE'
        ? { broker, kind, name }
        : { id: record?.id, acceptHazards: options.accept };
  await gateway.mutate(mutation as string, { ...input, ifGeneration }, '__typename');
  if (action !== 'REMOVE') return;
  // The next removal may be of what this one needs.
  const query = 'query ($id: ID!) { node(id: $id) { ... on OwnedResource { status { state detail } } } }';
  type Answer = { node: Pick<NonNullable<Planned['record']>, 'status'> | null };
  const isGone = ({ node }: Answer): boolean => node === null || node.status.state === 'STOPPED';
  const last = await settled(() => gateway.request<Answer>(query, { id: record?.id }), isGone);
  if (!isGone(last))
    throw new CommandError(`Its removal is recorded, but not finished. ${last.node?.status.detail ?? ''}`);
}

async function confirm(due: readonly Planned[], file: ResourceFile, { yes, allowEmpty }: ApplyOptions): Promise<void> {
  if (due.some(({ unaccepted }) => unaccepted.length > 0)) throw new CommandError('Nothing was changed.');
  // A template that failed leaves an empty file, and a pipeline says yes to anything.
  if (file.brokers.length === 0 && yes && !allowEmpty)
    throw new CommandError(
      `${file.name} has no entries, so nothing was pruned. To remove its whole set, add --allow-empty.`,
    );
  await requireConsent(yes);
}

export async function runApply(options: ApplyOptions): Promise<void> {
  const gateway = new GatewayClient(options.url);
  const say = textOutput(options.json);
  const file = await readResourceFile(options);
  const plan = await planFile(gateway, file, options);
  const due = plan.filter(isDue);
  const result = { ...planJson(plan, file), applied: 0, problems: [] as string[] };
  for (const line of planLines(plan, file)) say(line);
  try {
    if (due.length > 0) await confirm(due, file, options);
    for (const entry of due) {
      await carryOut(gateway, entry, file, options).catch((error: unknown) => {
        if (!(error instanceof CommandError)) throw error;
        const rest = `${result.applied} of ${counted(due.length, 'change')} made; the rest were not tried.`;
        throw new CommandError(
          `Could not ${entry.action.toLowerCase()} the ${titleOf(entry)}. ${entry.list === null ? error.message.replace(/pass acceptHazards: \[(.*?)\]/, (_, codes) => `add --accept ${codes.replaceAll(',', '')}`) : error.message} ${rest}`,
        );
      });
      result.applied++;
      say(`${DONE[entry.action]} the ${titleOf(entry)}.`);
    }
    const isPending = ({ record }: Planned): boolean => record?.status.state === 'PENDING';
    const after =
      due.length === 0
        ? plan
        : await settled(
            () => planFile(gateway, file, options),
            (all) => !all.some(isPending),
          );
    result.problems = after
      .filter((each) => isDue(each) || each.record?.status.state !== 'READY')
      .map(
        (each) => `Not verified: the ${titleOf(each)}. ${each.record?.status.detail ?? 'It does not match the file.'}`,
      );
    for (const line of result.problems) say(line);
    if (result.problems.length > 0) process.exitCode = EXIT.failed;
    else if (due.length > 0) say(`Applied and verified ${counted(due.length, 'change')}.`);
  } catch (error) {
    if (error instanceof CommandError) result.problems.push(error.message);
    throw error;
  } finally {
    if (options.json) printJson(result);
  }
}
