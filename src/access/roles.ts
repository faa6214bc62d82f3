import { Failure } from '../model/failure.ts';
import { type Principal, ROLES, type Role } from '../model/principal.ts';

export function hasRole(principal: Principal, role: Role): boolean {
  return ROLES.indexOf(principal.role) >= ROLES.indexOf(role);
}

export function requireRole(principal: Principal, role: Role): void {
  if (hasRole(principal, role)) return;
  throw new Failure('FORBIDDEN', `This needs the role ${role}, and ${principal.id} has the role ${principal.role}.`);
}
