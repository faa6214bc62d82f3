import { type Hazard, hazard } from '../../../model/hazard.ts';
import { tagsOf } from './compare.ts';
import type { Document } from './document.ts';
import { accountOf, type Entry, isClusterIdentity, isServerNamed, isTapObject, keyOf } from './entry.ts';
import type { OwnedEntries } from './owned.ts';
import { hasPassword } from './passwords.ts';
import type { Target } from './target.ts';

const TAP = hazard('NOTICE', 'TAP_OBJECTS_LEFT_OUT', 'Objects of taps are left out: Tapline installs its own.');
const SERVER_NAMED = hazard(
  'NOTICE',
  'SERVER_NAMED_QUEUES',
  'Server-named queues and their bindings are left out: only the broker may make an `amq.` queue.',
);
const OWNED = hazard(
  'NOTICE',
  'OWNED_LEFT_OUT',
  'The file has another version of what Tapline owns. Change that by installing it again.',
);
const IDENTITY = hazard(
  'NOTICE',
  'CLUSTER_IDENTITY_KEPT',
  'The name and id of another cluster are left out: this one keeps its own.',
);
const OWN_ACCOUNT = hazard(
  'NOTICE',
  'OWN_ACCOUNT_KEPT',
  "Tapline's own account is left as it is, since the change could lock Tapline out. Make it by hand if you mean it.",
);

function isSameCluster(file: Document, { live }: Target): boolean {
  const key = keyOf('global_parameters', null, 'internal_cluster_id');
  const id = file.entries.find((entry) => entry.key === key);
  return id !== undefined && live.differencesFrom(id)?.length === 0;
}

/** True if Tapline could do no less afterwards than it can now. */
function keepsOwnAccess(entry: Entry, { live, account }: Target): boolean {
  const { list, fields, vhost } = entry;
  const changes = live.differencesFrom(entry);
  // An account that the broker does not list, such as one from LDAP, must not be shadowed.
  if (!live.entries.has(keyOf('users', null, account.username))) return false;
  if (list === 'users') {
    const tags = tagsOf(fields.tags);
    const keepsTags = tagsOf(live.entries.get(entry.key)?.fields.tags).every((tag) => tags.includes(tag));
    const keepsLimits = !changes?.some((field) => field.startsWith('limits'));
    return hasPassword(fields, account.password) && keepsTags && keepsLimits;
  }
  if ([fields.configure ?? '.*', fields.write, fields.read].every((pattern) => pattern === '.*')) return true;
  // A first permission only adds rights, but a first topic permission takes some away.
  return list === 'permissions' ? changes === null : !live.entries.has(keyOf('vhosts', null, vhost));
}

/** Why an object of the file must not be imported although the broker would take it, or null. */
export function exclusionOf(entry: Entry, file: Document, target: Target, owned: OwnedEntries): Hazard | null {
  if (isTapObject(entry)) return TAP;
  if (isServerNamed(entry)) return SERVER_NAMED;
  const isOurs = accountOf(entry) === target.account.username;
  if (!owned.has(entry.key) && !isClusterIdentity(entry) && !isOurs) return null;
  if (target.live.differencesFrom(entry)?.length === 0) {
    // With no algorithm named, the broker may pick another for the same hash.
    const { list, fields } = entry;
    return list === 'users' && fields.password_hash && !fields.hashing_algorithm ? OWN_ACCOUNT : null;
  }
  if (isOurs) return keepsOwnAccess(entry, target) ? null : OWN_ACCOUNT;
  if (owned.has(entry.key)) return OWNED;
  return isSameCluster(file, target) ? null : IDENTITY;
}
