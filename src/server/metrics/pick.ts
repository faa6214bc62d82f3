import type { QueueMetricsSettings } from '../../model/settings.ts';
import type { QueueLevel } from '../../port/queue-levels.ts';

/** `*` stands for any text. A regular expression could take very long on a name that a client chose. */
export function matchesGlob(pattern: string, name: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let end = first.length;
  for (const part of middle) {
    const at = name.indexOf(part, end);
    if (at < 0) return false;
    end = at + part.length;
  }
  return name.slice(end).endsWith(last);
}

const matches = (patterns: string[], name: string): boolean => patterns.some((each) => matchesGlob(each, name));

export function picksVhost({ vhosts = ['*'] }: QueueMetricsSettings, vhost: string | null): boolean {
  return vhost === null || matches(vhosts, vhost);
}

export const keyOf = ({ vhost, name }: QueueLevel): string => JSON.stringify([vhost, name]);

export interface Picked {
  /** By key, for each queue that is exported: whether it holds dead letters. */
  kept: Map<string, boolean>;
  omitted: number;
}

/** Dead-letter queues come first, then the order of names, so that every gateway and every scrape keeps the same ones. */
export function pickQueues(settings: QueueMetricsSettings, all: readonly QueueLevel[]): Picked {
  const { queues, deadLetterQueues, maxQueues } = settings;
  const inVhosts = all.filter(({ vhost }) => picksVhost(settings, vhost));
  const keysOf = (patterns: string[]): string[] =>
    inVhosts
      .filter(({ name }) => matches(patterns, name))
      .map(keyOf)
      .sort();
  const dead = new Set(keysOf(deadLetterQueues));
  const keys = [...new Set([...dead, ...keysOf(queues)])];
  const kept = new Map(keys.slice(0, maxQueues).map((key) => [key, dead.has(key)]));
  return { kept, omitted: keys.length - kept.size };
}
