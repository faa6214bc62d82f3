import { Failure } from '../model/failure.ts';
import { type Principal, ROLES, type Role } from '../model/principal.ts';

export const rankOf = ({ role }: Pick<Principal, 'role'>): number => (role ? ROLES.indexOf(role) : -1);

export function hasRole(principal: Principal, role: Role): boolean {
  return rankOf(principal) >= ROLES.indexOf(role);
}

export function requireRole(principal: Principal, role: Role): void {
  if (hasRole(principal, role)) return;
  const has = principal.role ? `the role ${principal.role}` : 'only views, which are at /views/graphql';
  throw new Failure('FORBIDDEN', `This needs the role ${role}, and ${principal.id} has ${has}.`);
}

/** Whoever may read every tap may read every view too. */
export function requireView(principal: Principal, view: string): void {
  if (mayRead(principal, view)) return;
  throw new Failure('FORBIDDEN', `The grant of ${principal.id} does not have the view ${view}.`);
}

export function mayRead(principal: Principal, view: string): boolean {
  return principal.views?.includes(view) || (hasRole(principal, 'reader') && !principal.narrowing);
}
