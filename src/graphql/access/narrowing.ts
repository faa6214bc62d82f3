import { scopeOf } from '../../access/grant.ts';
import { fleetWithin, overriding, streamOf, UNLIMITED } from '../../access/views.ts';
import { backupsWithin, restoresWithin } from '../../backup/narrowed.ts';
import { whole } from '../../model/place.ts';
import { placeOfResource } from '../../port/registry.ts';
import type { Taps } from '../../reconcile/changes/taps.ts';
import type { Backlogs } from '../../stream/durable/backlogs.ts';
import type { Context, Services } from '../context.ts';

/** The root fields that reach brokers and the store only within the caller's scope. Any other refuses a narrowed grant. */
export const OPEN_TO_NARROWED = new Set<string>();

/** Each list is of field names, split by white space. */
export function openToNarrowed(fields: Partial<Record<'Query' | 'Mutation' | 'Subscription', string>>): void {
  for (const [root, names] of Object.entries(fields))
    for (const name of names.split(/\s+/)) OPEN_TO_NARROWED.add(`${root}.${name}`);
}

openToNarrowed({
  Query: `viewer brokers broker tap taps ownedResources plan compareBrokerXml messagesById
      durableSubscription durableSubscriptions backup backups backupDownloads restorePlan restore restores
      browseQueue replay replays`,
  Mutation: `installTap removeTap installDivert removeDivert adoptDivert release removeResource
      installAddressSetting removeAddressSetting installSecuritySetting removeSecuritySetting removeTopicSubscription
      installPolicy removePolicy installExchangeBinding removeExchangeBinding createBackup removeBackup restoreBackup
      acknowledge installDurableSubscription seekDurableSubscription removeDurableSubscription
      reassignDurableSubscription peekQueue retryMessages moveMessages purgeMessages sendMessage replayMessages
      cancelReplay`,
  Subscription: 'capturedMessages durableMessages statusChanged restoreChanged',
});

function backlogsOn(taps: Taps, backlogs: Backlogs): Backlogs {
  const list: Backlogs['list'] = async (query, afterKey, limit) => {
    const [ids, all] = await Promise.all([taps.ids(), backlogs.list(query, afterKey, UNLIMITED)]);
    return all.filter(({ tapId }) => ids.has(tapId)).slice(0, limit);
  };
  // A query that names a tap got it from `taps`.
  return overriding(backlogs, {
    list: (query, ...range) => (query.tapId ? backlogs.list(query, ...range) : list(query, ...range)),
    count: async (query) => (query.tapId ? backlogs.count(query) : (await list(query, undefined, UNLIMITED)).length),
  });
}

/** The feed, rates and durables are left as they are: each takes a tap, which only these give out. */
function narrowedServices(context: Context): Partial<Services> {
  const { statusFeed, reconciler, history } = context;
  const scope = scopeOf(context.principal);
  const fleet = fleetWithin(context.fleet, scope);
  const taps = context.taps.within(scope);
  const backups = backupsWithin(context.backups, scope);
  return {
    fleet,
    taps,
    backups,
    routings: context.routings.within(scope),
    handover: context.handover.within(scope),
    owned: context.owned.within(scope),
    topicSubscriptions: context.topicSubscriptions.within(scope),
    queues: context.queues.within(scope),
    sends: context.sends.within(scope),
    replays: context.replays.within(scope),
    restores: restoresWithin(context.restores, backups, fleet, scope),
    backlogs: backlogsOn(taps, context.backlogs),
    history: overriding(history, {
      byId: async (request, budget) => history.byId({ ...request, tapIds: [...(await taps.ids())] }, budget),
    }),
    statusFeed: overriding(statusFeed, {
      open: (...request) =>
        streamOf(statusFeed.open(...request), ({ resource }) => scope.covers(placeOfResource(resource))),
    }),
    reconciler: overriding(reconciler, {
      warnings: (broker) => (scope.covers(whole(broker)) ? reconciler.warnings(broker) : []),
    }),
  };
}

const narrowed = new WeakSet<Context>();

/** Changes the request's context in place, since the executor hands that one object to every nested field. */
export function narrow(context: Context): void {
  if (narrowed.has(context)) return;
  Object.assign(context, narrowedServices(context));
  narrowed.add(context);
}
