import { scopeOf } from '../../access/grant.ts';
import type { Context, Narrowable } from '../context.ts';

/** The root fields that reach brokers and the store only within the caller's scope. Any other refuses a narrowed grant. */
export const OPEN_TO_NARROWED = new Set<string>();

/** Each list is of field names, split by white space. */
export function openToNarrowed(fields: Partial<Record<'Query' | 'Mutation' | 'Subscription', string>>): void {
  for (const [root, names] of Object.entries(fields))
    for (const name of names.split(/\s+/)) OPEN_TO_NARROWED.add(`${root}.${name}`);
}

openToNarrowed({
  Query: `node viewer brokers broker tap taps ownedResources brokerResources plan planResources exportResources messagesById
      durableSubscription durableSubscriptions backup backups backupDownloads restorePlan restore restores
      browseQueue replay replays queueJob queueJobs`,
  Mutation: `installTap removeTap installQueue removeQueue adoptResource release removeResource createBackup removeBackup restoreBackup
      acknowledge installDurableSubscription seekDurableSubscription removeDurableSubscription
      reassignDurableSubscription peekQueue retryMessages moveMessages purgeMessages sendMessage replayMessages
      cancelReplay summariseQueue planQueueJob startQueueJob cancelQueueJob sendMessages`,
  Subscription: 'capturedMessages durableMessages statusChanged restoreChanged queueMessages queueJobChanged',
});

const narrowed = new WeakSet<Context>();

/** Changes the request's context in place, since the executor hands that one object to every nested field. */
export function narrow(context: Context): void {
  if (narrowed.has(context)) return;
  const scope = scopeOf(context.principal);
  for (const [name, service] of Object.entries<Partial<Narrowable<object>> | undefined>(context as never)) {
    if (service?.within) Object.assign(context, { [name]: service.within(scope) });
  }
  narrowed.add(context);
}
