import { type Context, createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { CallerRole } from './generated/graphql.ts';

const RANKS: readonly CallerRole[] = ['VIEWER', 'READER', 'OPERATOR', 'ADMIN'];

export const Role: Context<CallerRole> = createContext<CallerRole>('VIEWER');

/** Only decides what to offer. The gateway decides what is allowed. */
export function useHasRole(least: CallerRole): boolean {
  return RANKS.indexOf(useContext(Role)) >= RANKS.indexOf(least);
}
