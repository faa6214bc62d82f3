import type { Backlog } from './messages.ts';

/** Messages at an even pace, from `startAt` by `clock`. */
export interface Schedule extends Backlog {
  perSecond: number;
  startAt: number;
}

/** In milliseconds, and the same in every process of a machine. */
export function clock(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}

export function dueAt({ first, perSecond, startAt }: Schedule, number: number): number {
  return startAt + ((number - first) * 1000) / perSecond;
}
