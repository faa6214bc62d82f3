import type { NodeView } from './health.ts';

export type CheckName =
  'reachability' | 'credentials' | 'origin' | 'version' | 'rights' | 'tapRole' | 'permissions' | 'amqp' | 'nodes';

export interface Finding {
  /** A warning leaves Tapline working, with less. What could not be asked is `NOT_CHECKED`, never `PASSED`. */
  state: 'PASSED' | 'WARNING' | 'FAILED' | 'NOT_CHECKED';
  detail: string;
  fix: string | null;
}

export interface Check extends Finding {
  name: CheckName;
}

export interface NodeDiagnosis {
  checks: Check[];
  /** Null unless the node said what it is. */
  view: NodeView | null;
  /** It turned the password down, and a repeat could lock the account. */
  isLoginRefused: boolean;
}

export function passed(detail: string): Finding {
  return { state: 'PASSED', detail, fix: null };
}

export function warning(detail: string, fix: string): Finding {
  return { state: 'WARNING', detail, fix };
}

export function failed(detail: string, fix: string): Finding {
  return { state: 'FAILED', detail, fix };
}

export function notChecked(detail: string, fix: string | null = null): Finding {
  return { state: 'NOT_CHECKED', detail, fix };
}

export type Findings = Partial<Record<CheckName, Finding>>;

/** Every one of `names`. Those without a finding were kept from running, as a rule by the first failure. */
export function checklist(names: readonly CheckName[], findings: Findings, why?: string): Check[] {
  const obstacle = names.find((name) => findings[name]?.state === 'FAILED');
  const skipped = notChecked(why ?? `The ${obstacle} check has to pass first.`);
  return names.map((name) => ({ name, ...(findings[name] ?? skipped) }));
}

/** `tested` runs from the oldest to the newest. */
export function versionFinding(product: string, version: string, tested: readonly [string, string]): Finding {
  const detail = `${product} ${version}. Tapline is tested on ${tested.join(' and ')}.`;
  const isOlder = version.localeCompare(tested[0], 'en', { numeric: true }) < 0;
  return isOlder ? warning(detail, `Upgrade to ${tested[0]} or later.`) : passed(detail);
}
