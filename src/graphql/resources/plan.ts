import { requireRole } from '../../access/roles.ts';
import type { Plan, PlanStep } from '../../port/steps.ts';
import {
  AdoptDivertInput,
  InstallDivertInput,
  RemoveDivertInput,
} from '../../vendors/artemis/graphql/divert-changes.ts';
import {
  InstallAddressSettingInput,
  InstallSecuritySettingInput,
  RemoveAddressSettingInput,
  RemoveSecuritySettingInput,
} from '../../vendors/artemis/graphql/setting-changes.ts';
import { RemoveTopicSubscriptionInput } from '../../vendors/artemis/graphql/topic-subscription.ts';
import { addressSettingWish, divertWish, securitySettingWish } from '../../vendors/artemis/routing/input.ts';
import {
  InstallExchangeBindingInput,
  InstallPolicyInput,
  RemoveExchangeBindingInput,
  RemovePolicyInput,
} from '../../vendors/rabbitmq/graphql/routing-changes.ts';
import { bindingNamed, bindingWish, policyNamed, policyWish } from '../../vendors/rabbitmq/routing/input.ts';
import { needs } from '../access/rules.ts';
import { builder } from '../builder.ts';
import type { Context } from '../context.ts';
import { HazardType } from '../failure.ts';
import { MoveInput, PurgeInput, RetryInput, TallyType } from '../queues/changes.ts';
import { ReplayInput } from '../queues/replay.ts';
import { SendInput } from '../queues/send.ts';
import { countWalk } from '../queues/walks.ts';
import { InstallTapInput, RemoveTapInput } from '../taps/changes.ts';
import { ReleaseInput } from './release.ts';
import { RemoveResourceInput, removalOf } from './remove-resource.ts';
import { settingNamed } from './results.ts';
import { BrokerObjectKind } from './status.ts';

const ChangeInput = builder.inputType('ChangeInput', {
  description: 'One mutation, with its input.',
  isOneOf: true,
  fields: (t) => ({
    installTap: t.field({ type: InstallTapInput, description: 'As `installTap`.' }),
    removeTap: t.field({ type: RemoveTapInput, description: 'As `removeTap`.' }),
    installDivert: t.field({ type: InstallDivertInput, description: 'As `installDivert`.' }),
    removeDivert: t.field({ type: RemoveDivertInput, description: 'As `removeDivert`.' }),
    adoptDivert: t.field({ type: AdoptDivertInput, description: 'As `adoptDivert`.' }),
    installAddressSetting: t.field({ type: InstallAddressSettingInput, description: 'As `installAddressSetting`.' }),
    removeAddressSetting: t.field({ type: RemoveAddressSettingInput, description: 'As `removeAddressSetting`.' }),
    installSecuritySetting: t.field({
      type: InstallSecuritySettingInput,
      description: 'As `installSecuritySetting`, and for the same role.',
    }),
    removeSecuritySetting: t.field({
      type: RemoveSecuritySettingInput,
      description: 'As `removeSecuritySetting`, and for the same role.',
    }),
    removeTopicSubscription: t.field({
      type: RemoveTopicSubscriptionInput,
      description: 'As `removeTopicSubscription`.',
    }),
    installExchangeBinding: t.field({ type: InstallExchangeBindingInput, description: 'As `installExchangeBinding`.' }),
    removeExchangeBinding: t.field({ type: RemoveExchangeBindingInput, description: 'As `removeExchangeBinding`.' }),
    installPolicy: t.field({ type: InstallPolicyInput, description: 'As `installPolicy`.' }),
    removePolicy: t.field({ type: RemovePolicyInput, description: 'As `removePolicy`.' }),
    removeResource: t.field({ type: RemoveResourceInput, description: 'As `removeResource`.' }),
    retryMessages: t.field({ type: RetryInput, description: 'As `retryMessages`.' }),
    moveMessages: t.field({ type: MoveInput, description: 'As `moveMessages`.' }),
    purgeMessages: t.field({ type: PurgeInput, description: 'As `purgeMessages`.' }),
    sendMessage: t.field({ type: SendInput, description: 'As `sendMessage`.' }),
    replayMessages: t.field({ type: ReplayInput, description: 'As `replayMessages`.' }),
    release: t.field({ type: ReleaseInput, description: 'As `release`.' }),
  }),
});

const PlanAction = builder.enumType('PlanAction', {
  description: 'What a step does to an object.',
  values: {
    CREATE: { value: 'create', description: 'Makes it.' },
    UPDATE: { value: 'update', description: 'Changes it.' },
    REMOVE: { value: 'remove', description: 'Removes it.' },
  } as const,
});

const PlanStepType = builder.objectRef<PlanStep>('PlanStep').implement({
  description: 'One write to one node.',
  fields: (t) => ({
    description: t.exposeString('description', { description: 'The step in words.' }),
    action: t.expose('action', { type: PlanAction, description: 'What it does.' }),
    kind: t.expose('kind', { type: BrokerObjectKind, description: 'To what kind of object.' }),
    name: t.exposeString('name', { description: "The object's name. A new tap's id is shown as `xxxxxxxxxx`." }),
    node: t.exposeString('node', { description: 'On which node.' }),
  }),
});

const PlanType = builder.objectRef<Plan>('Plan').implement({
  description: 'What a change would do now.',
  fields: (t) => ({
    steps: t.expose('steps', { type: [PlanStepType], description: 'The writes, in order.' }),
    hazards: t.expose('hazards', { type: [HazardType], description: 'What the preflight finds.' }),
    messages: t.field({
      type: TallyType,
      nullable: true,
      description: 'The count of a retry, move, purge, send or replay; null for any other change.',
      resolve: ({ messages }) => messages,
    }),
  }),
});

async function planOf(change: typeof ChangeInput.$inferInput, context: Context): Promise<Plan> {
  const { taps, routings, handover, topicSubscriptions, queues, sends, replays, principal } = context;
  if (change.retryMessages) return queues.plan({ kind: 'retry' }, change.retryMessages);
  if (change.moveMessages) return queues.plan({ kind: 'move', to: change.moveMessages.to }, change.moveMessages);
  if (change.purgeMessages) return queues.plan({ kind: 'purge' }, change.purgeMessages);
  if (change.sendMessage) return sends.plan(change.sendMessage);
  if (change.replayMessages)
    return replays.plan(await taps.require(change.replayMessages.tap, 'tap'), change.replayMessages);
  if (change.installTap) return taps.planInstall(change.installTap, principal);
  if (change.removeTap) return taps.planRemoval(change.removeTap);
  if (change.installDivert) return routings.planInstall(divertWish(change.installDivert), principal);
  if (change.removeDivert) return routings.planRemoval({ ...change.removeDivert, kind: 'DIVERT' });
  if (change.adoptDivert) return handover.planAdoption(change.adoptDivert, principal);
  if (change.installAddressSetting)
    return routings.planInstall(addressSettingWish(change.installAddressSetting), principal);
  if (change.removeAddressSetting)
    return routings.planRemoval(settingNamed('ADDRESS_SETTING', change.removeAddressSetting));
  if (change.removeTopicSubscription) return topicSubscriptions.planRemoval(change.removeTopicSubscription);
  if (change.installExchangeBinding) return routings.planInstall(bindingWish(change.installExchangeBinding), principal);
  if (change.removeExchangeBinding) return routings.planRemoval(bindingNamed(change.removeExchangeBinding));
  if (change.installPolicy) return routings.planInstall(policyWish(change.installPolicy), principal);
  if (change.removePolicy) return routings.planRemoval(policyNamed(change.removePolicy));
  if (change.removeResource) {
    const which = await removalOf(change.removeResource, context);
    return which.kind === 'TAP' ? taps.planRemoval(which) : routings.planRemoval(which);
  }
  if (!change.release || change.release.kind === 'SECURITY_SETTING') requireRole(principal, 'admin');
  if (change.release) return handover.planRelease(change.release);
  if (change.installSecuritySetting)
    return routings.planInstall(securitySettingWish(change.installSecuritySetting), principal);
  return routings.planRemoval(settingNamed('SECURITY_SETTING', change.removeSecuritySetting));
}

builder.queryField('plan', (t) =>
  t.field({
    ...needs(
      'operator',
      "Runs a change's preflight and lists its steps. It changes nothing. Null, with an error, if it cannot be run.",
    ),
    type: PlanType,
    nullable: true,
    args: { change: t.arg({ type: ChangeInput, required: true, description: 'The change.' }) },
    resolve: (_root, { change }, context, info) => {
      if (change.retryMessages || change.moveMessages || change.purgeMessages || change.replayMessages)
        countWalk(context, info);
      return planOf(change, context);
    },
  }),
);
