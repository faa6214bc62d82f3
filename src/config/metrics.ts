import { z } from 'zod';
import { integer, mapping, matching } from './values.ts';

// Whoever knows the brokers' own wildcards writes `orders.#`, which would silently pick nothing.
const glob = matching('a name in which * stands for any text, without #', /^[^#\p{Cc}]+$/u);
const globs = z.array(glob, { error: 'expected a list' });

/** A broker's `metrics`. */
export const queueMetrics = mapping({
  queues: globs.prefault([]),
  deadLetterQueues: globs.prefault([]),
  vhosts: globs.min(1, { error: 'expected a list with at least one entry' }).optional(),
  maxQueues: integer(1, 10_000).prefault(500),
}).refine(({ queues, deadLetterQueues }) => queues.length + deadLetterQueues.length > 0, {
  error: 'expected a pattern in queues or deadLetterQueues',
});
