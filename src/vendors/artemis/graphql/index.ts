import { openToNarrowed } from '../../../graphql/access/narrowing.ts';
import type { CoreServices, Narrowable, VendorServices } from '../../../graphql/context.ts';
import { TopicSubscriptions } from '../inventory/topic-subscriptions.ts';
import { QueuePauses } from '../topology/pauses.ts';
import './clients.ts';
import './sending.ts';
import './comparison.ts';
import './divert-changes.ts';
import './export.ts';
import './inventory.ts';
import './routing.ts';
import './setting-changes.ts';
import './tap.ts';
import './topic-subscription.ts';
import './topology-changes.ts';

declare module '../../../graphql/context.ts' {
  interface VendorServices {
    topicSubscriptions: Narrowable<TopicSubscriptions>;
    queuePauses: Narrowable<QueuePauses>;
  }
}

export function services({ store, ...core }: CoreServices): Partial<VendorServices> {
  return {
    topicSubscriptions: new TopicSubscriptions({ ...core, records: store.unattended }),
    queuePauses: new QueuePauses(core),
  };
}

openToNarrowed({
  Query: 'compareBrokerXml',
  Mutation: `installDivert removeDivert adoptDivert installAddressSetting removeAddressSetting installSecuritySetting
    removeSecuritySetting removeTopicSubscription installAddress removeAddress installBridge removeBridge
    pauseQueue resumeQueue`,
});
