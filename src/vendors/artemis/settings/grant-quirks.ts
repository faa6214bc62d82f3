import { type Grant, normalGrants, type Permission } from './grant.ts';

// Artemis stores a security setting made over management as lists of role names, and reads them back wrongly:
// 2.40 at once, 2.57 after a reload or restart.

const LOST: Permission[] = ['VIEW', 'EDIT'];
/** For these it looks for a role's name anywhere in the list's text, so `amq` gets what `amq-admin` has. */
const SEARCHED_AS_TEXT: Permission[] = ['MANAGE', 'CREATE_ADDRESS', 'DELETE_ADDRESS'];

export function rolesWith(grants: readonly Grant[], permission: Permission): string[] {
  return grants.filter(({ permissions }) => permissions.includes(permission)).map(({ role }) => role);
}

/** What the broker drops from these grants. */
export function lostGrants(grants: readonly Grant[]): Grant[] {
  return normalGrants(
    grants.map(({ role, permissions }) => ({ role, permissions: permissions.filter((each) => LOST.includes(each)) })),
  );
}

/** What the broker adds to these grants. */
export function widenedGrants(grants: readonly Grant[]): Grant[] {
  return normalGrants(
    grants.map(({ role, permissions }) => ({
      role,
      permissions: SEARCHED_AS_TEXT.filter(
        (each) => !permissions.includes(each) && rolesWith(grants, each).some((holder) => holder.includes(role)),
      ),
    })),
  );
}

/** The permissions in `grants` that `others` lack. */
export function grantsBeyond(grants: readonly Grant[], others: readonly Grant[]): Grant[] {
  return normalGrants(
    grants.map(({ role, permissions }) => {
      const held = others.filter((other) => other.role === role).flatMap((other) => other.permissions);
      return { role, permissions: permissions.filter((each) => !held.includes(each)) };
    }),
  );
}

/** What the broker shows for a runtime entry written as `written`, with its own two faults undone. */
export function withoutQuirks(shown: readonly Grant[], written: readonly Grant[]): Grant[] {
  return grantsBeyond([...shown, ...lostGrants(written)], widenedGrants(written));
}
