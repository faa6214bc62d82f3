import { type Hazard, hazard } from '../model/hazard.ts';
import { counted } from '../model/plural.ts';

/** `matched` is null if it is only known to be over the cap. */
export function overCap(matched: number | null, maxMessages: number, remedy: string): Hazard {
  const found = matched === null ? 'More messages match' : `${matched} messages match, which is more`;
  return hazard('BLOCKING', 'OVER_CAP', `${found} than \`maxMessages\`, ${maxMessages}. ${remedy}`);
}

export function purgeHazards(queue: string, count: number): Hazard[] {
  const message = `${counted(count, 'message')} of queue ${JSON.stringify(queue)} will be deleted for good.`;
  return [hazard('HARMFUL', 'MESSAGES_LOST', message)];
}
