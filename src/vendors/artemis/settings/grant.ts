/** In the order of the arguments of Artemis's `addSecuritySettings`. */
export const PERMISSIONS = {
  SEND: 'Send to the address.',
  CONSUME: 'Consume from its queues.',
  CREATE_DURABLE_QUEUE: 'Create a durable queue on it.',
  DELETE_DURABLE_QUEUE: 'Delete a durable queue of it.',
  CREATE_NON_DURABLE_QUEUE: 'Create a non-durable queue on it.',
  DELETE_NON_DURABLE_QUEUE: 'Delete a non-durable queue of it.',
  MANAGE: 'Send management messages to it.',
  BROWSE: 'Browse its queues.',
  CREATE_ADDRESS: 'Create the address.',
  DELETE_ADDRESS: 'Delete the address.',
  VIEW: 'Read over management, where the broker checks that by security settings.',
  EDIT: 'Write over management, where the broker checks that by security settings.',
} as const;

export type Permission = keyof typeof PERMISSIONS;

export const ALL_PERMISSIONS = Object.keys(PERMISSIONS) as Permission[];

export interface Grant {
  role: string;
  permissions: Permission[];
}

/** As Artemis spells it in JSON, XML and properties: `createDurableQueue`. */
export function permissionKey(permission: Permission): string {
  return permission.toLowerCase().replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** One grant for each role that may do anything, in a fixed order, so that equal rights are equal values. */
export function normalGrants(grants: readonly Grant[]): Grant[] {
  const held = new Map<string, Set<Permission>>();
  for (const { role, permissions } of grants) held.set(role, new Set([...(held.get(role) ?? []), ...permissions]));
  return [...held]
    .filter(([, permissions]) => permissions.size > 0)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([role, permissions]) => ({ role, permissions: ALL_PERMISSIONS.filter((each) => permissions.has(each)) }));
}
