import { type Hazard, type HazardSeverity, hazard } from '../../../model/hazard.ts';
import type { QueueItem } from '../inventory/model.ts';
import { read } from '../jolokia/protocol.ts';
import type { ArtemisNode } from '../node.ts';
import { effectiveSettings } from '../settings/effective.ts';

// The ways in which an address or a queue loses a message that the broker reports as sent or moved.

/** Under the policies DROP and FAIL, the broker says this of an address that is full. */
export async function isPaging(node: ArtemisNode, address: string): Promise<boolean> {
  const { answers } = await node.query((mbeans) => ({ paging: read(mbeans.address(address), 'Paging') }));
  return answers.paging.value<boolean>();
}

/** What an address does once it is full. */
export interface Fullness {
  address: string;
  policy: string;
  /** Some of its messages are on disk only. */
  hasPages: boolean;
  /** Known only under DROP and FAIL. */
  isFull: boolean;
  /** What it does past its page limit, if it pages and has one. Nothing tells when that is reached. */
  pagePolicy: string | null;
}

export async function fullnessOf(node: ArtemisNode, address: string): Promise<Fullness> {
  const [settings, isOver] = await Promise.all([effectiveSettings(node, address), isPaging(node, address)]);
  const policy = String(settings.addressFullMessagePolicy ?? 'PAGE');
  const hasPageLimit =
    policy === 'PAGE' && (Number(settings.pageLimitBytes) > 0 || Number(settings.pageLimitMessages) > 0);
  const pagePolicy = hasPageLimit && settings.pageFullMessagePolicy ? String(settings.pageFullMessagePolicy) : null;
  const isFull = isOver && (policy === 'DROP' || policy === 'FAIL');
  return { address, policy, hasPages: isOver && policy === 'PAGE', isFull, pagePolicy };
}

/** A sender hears of a refusal under FAIL. The broker's own move does not survive one: the message has left its queue. */
export function lossHazards({ address, policy, isFull, pagePolicy }: Fullness, way: 'send' | 'move'): Hazard[] {
  const found = (severity: HazardSeverity, text: string): Hazard[] => [
    hazard(severity, 'TARGET_MAY_DROP', `Address ${JSON.stringify(address)} ${text}`),
  ];
  const loses = (each: string | null): boolean => each === 'DROP' || (each === 'FAIL' && way === 'move');
  if (isFull) return found('BLOCKING', `is full, and its policy is ${policy}. Let its consumers catch up.`);
  const spared = way === 'move' ? " These stay where they are then, but its producers' do not." : '';
  if (policy === 'DROP') return found('HARMFUL', `has the policy DROP: a message that finds it full is lost.${spared}`);
  if (!loses(pagePolicy)) return [];
  const text = `has a page limit with the policy ${pagePolicy}. Messages past it are lost, and the broker does not tell when it is reached. Lift the limit first.`;
  return found(way === 'move' ? 'BLOCKING' : 'HARMFUL', text);
}

/** For many messages at once. */
export function crowdingHazards({ address, policy, pagePolicy }: Fullness): Hazard[] {
  const effect = policy === 'BLOCK' ? 'blocks' : (policy === 'FAIL' || pagePolicy === 'FAIL') && 'fails';
  const message = `If these messages fill address ${JSON.stringify(address)}, it ${effect} its producers until consumers have made room.`;
  return effect ? [hazard('HARMFUL', 'TARGET_CAN_BLOCK', message)] : [];
}

/** Why the queue takes no message now, or null. */
export function whyClosed({ enabled, purgeOnNoConsumers, counters }: QueueItem): string | null {
  if (!enabled) return 'is disabled';
  return purgeOnNoConsumers && counters.consumerCount === 0n ? 'drops all messages while it has no consumer' : null;
}

export function displacementIn({ name, ringSize, lastValueKey }: QueueItem): Hazard[] {
  const how =
    ringSize !== null
      ? `keeps only its newest ${ringSize} messages`
      : lastValueKey !== null && 'keeps only the last message for each value of its key';
  if (!how) return [];
  const message = `Queue ${JSON.stringify(name)} ${how}, so these can push others out, newer ones included.`;
  return [hazard('HARMFUL', 'TARGET_MAY_DROP', message)];
}
