/** Each role may do all that the ones before it may. */
export const ROLES = ['viewer', 'reader', 'operator', 'admin'] as const;

export type Role = (typeof ROLES)[number];

export interface Principal {
  /** `local` or `token:<name>`: it stays the same when a secret is rotated. */
  id: string;
  role: Role;
}
