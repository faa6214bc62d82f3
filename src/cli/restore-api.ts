import { type Hazard, harmfulCodes } from '../model/hazard.ts';
import type { PlannedObject, ReportedObject } from '../port/definitions.ts';
import type { Restore } from '../store/restores.ts';
import type { GatewayClient, Page } from './client.ts';
import { CommandError } from './terminal.ts';

export interface PlanInput {
  backup: string;
  broker: string;
  vhost: string | undefined;
  prune: boolean | undefined;
  force: boolean | undefined;
}

export interface PlanRow extends Pick<Restore, 'broker' | 'vhost' | 'mode' | 'digest'> {
  backup: { summary: string; omitted: string[] };
  hazards: Hazard[];
  counts: { action: PlannedObject['action']; count: number }[];
  /** All but the unchanged. */
  objects: PlannedObject[];
}

export interface RestoreRow extends Pick<Restore, 'id' | 'state' | 'progress' | 'summary' | 'detail'> {
  safetyBackup: { id: string; summary: string } | null;
}

const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';

const PLAN = `query Plan($input: RestorePlanInput!, $after: String) {
  plan: restorePlan(input: $input) {
    broker vhost mode digest backup { summary omitted } hazards { code severity message } counts { action count }
    page: objects(actions: [CREATE, OVERWRITE, CONFLICT, SKIP, EXTRA, DELETE], first: 10000, after: $after) {
      nodes { section name detail action } ${PAGE_INFO}
    }
  }
}`;

const START = `mutation Start($input: RestoreBackupInput!) {
  result: restoreBackup(input: $input) { ... on Failure { message } ... on RestoreBackupSuccess { restore { id } } }
}`;

const RESTORE = `query Restore($id: ID!) {
  restore(id: $id) { id state progress { phase done total } summary detail safetyBackup { id summary } }
}`;

const REPORT = `query Report($id: ID!, $after: String) {
  restore(id: $id) {
    page: report(outcomes: [CONFLICT, FAILED, DELETED], first: 10000, after: $after) {
      nodes { section name detail outcome } ${PAGE_INFO}
    }
  }
}`;

const REMOVE = `mutation Remove($id: ID!) { result: removeBackup(input: { id: $id }) { ... on Failure { message } } }`;

/** The gateway refuses a cursor once the plan has changed, so the pages are of one digest. */
export async function planRestore(gateway: GatewayClient, input: PlanInput): Promise<PlanRow> {
  const objects: PlannedObject[] = [];
  for (let after: string | null = null; ; ) {
    const answer: { plan: PlanRow & { page: Page<PlannedObject> } } = await gateway.request(PLAN, { input, after });
    const { page, ...plan } = answer.plan;
    objects.push(...page.nodes);
    if (!page.pageInfo.hasNextPage) return { ...plan, objects };
    after = page.pageInfo.endCursor;
  }
}

/** Accepts the plan's harmful hazards and no others: its digest covers them. Gives the restore's id. */
export async function startRestore(gateway: GatewayClient, input: PlanInput, plan: PlanRow): Promise<string> {
  const { result } = await gateway.request<{ result: { restore: { id: string } } | { message: string } }>(START, {
    input: { ...input, digest: plan.digest, acceptHazards: harmfulCodes(plan.hazards) },
  });
  if ('restore' in result) return result.restore.id;
  throw new CommandError(`${result.message} Nothing was changed.`);
}

export async function restoreWith(gateway: GatewayClient, id: string): Promise<RestoreRow> {
  const { restore } = await gateway.request<{ restore: RestoreRow | null }>(RESTORE, { id });
  if (restore) return restore;
  throw new CommandError('The gateway no longer knows the restore.');
}

/** What conflicts, failed or was deleted. */
export async function notableObjects(gateway: GatewayClient, id: string): Promise<ReportedObject[]> {
  type Answer = { restore: { page: Page<ReportedObject> | null } };
  return gateway.all(REPORT, { id }, ({ restore }: Answer) => restore.page);
}

export async function removeBackup(gateway: GatewayClient, id: string): Promise<void> {
  const { result } = await gateway.request<{ result: { message?: string } }>(REMOVE, { id });
  if (result.message) throw new CommandError(result.message);
}
