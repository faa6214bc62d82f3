import { isDeepStrictEqual } from 'node:util';
import type { PlannedObject, RestoreRequest } from '../../../port/definitions.ts';
import type { ArtemisNode } from '../node.ts';
import type { Document, SECTIONS } from './document.ts';
import type { NodeState } from './state.ts';

/** All that a diff looks at. */
export interface Comparison extends Pick<RestoreRequest, 'prune' | 'force' | 'owned'> {
  backup: Document;
  state: NodeState;
}

export type Section = (typeof SECTIONS)[number] | 'effectiveSettings' | 'effectiveGrants';

export interface Decision extends Pick<PlannedObject, 'action' | 'detail'> {
  write?(node: ArtemisNode): Promise<void>;
}

/** One object on one node. */
export interface Change extends Decision {
  section: Section;
  name: string;
}

export const UNCHANGED: Decision = { action: 'UNCHANGED', detail: null };
export const RESERVED: Decision = { action: 'SKIP', detail: "The name is Tapline's or the broker's own." };

export function conflict(detail: string): Decision {
  return { action: 'CONFLICT', detail };
}

export function keyOf({ section, name }: Pick<Change, 'section' | 'name'>): string {
  return `${section} ${name}`;
}

export function differingKeys<Fields extends object>(wanted: Fields, found: Fields): (keyof Fields & string)[] {
  const keys = Object.keys(wanted) as (keyof Fields & string)[];
  return keys.filter((key) => !isDeepStrictEqual(wanted[key], found[key])).sort();
}

/** The broker splits a name at `::`, and Jolokia takes the other two for empty values. */
export function isMisread(name: string): boolean {
  return /::|^(?:\[null\]|"")$/.test(name);
}
