// A program: sends each message at its time, in a process that no subscriber can hold up.
import { type PacedJob, produce } from './producer.ts';
import { clock } from './schedule.ts';

/** Time for the runner to hear when the schedule starts. */
const LEAD_MS = 200;

await produce(JSON.parse(process.env.BENCH_JOB ?? '') as PacedJob, () => {
  const startAt = clock() + LEAD_MS;
  console.log(`starts at ${startAt};`);
  return startAt;
});
