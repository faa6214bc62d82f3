import { mapCpu } from './cpu.ts';
import type { Contender, Result, Sample } from './scenario.ts';

const rateOf = ({ messages, seconds }: Sample): number => messages / seconds;

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

/** The least value that this share of all does not exceed; NaN of none. */
export function percentile(values: ArrayLike<number>, share: number): number {
  return Float64Array.from(values).sort()[Math.ceil(share * values.length) - 1] ?? Number.NaN;
}

/** Each round runs every contender, and starts one further along, so that drift and order favour none. */
export async function measure(
  contenders: Contender[],
  { repeats, warmsUp }: { repeats: number; warmsUp: boolean },
  onProgress: (line: string) => void,
): Promise<Result[]> {
  const entries = contenders.map((contender) => ({ contender, samples: [] as Sample[] }));
  // Round 0 is not counted: it warms the broker's compiler.
  const opening = warmsUp ? 0 : 1;
  for (let round = opening; round <= repeats; round++) {
    const first = (round - opening) % entries.length;
    for (const { contender, samples } of [...entries.slice(first), ...entries.slice(0, first)]) {
      const sample = await contender.run();
      if (round > 0) samples.push(sample);
      const label = round === 0 ? 'Warm-up' : `Round ${round} of ${repeats}`;
      const figures = Object.entries(sample.figures ?? {}).map(([name, value]) => `, ${name} ${value.toFixed(2)}`);
      onProgress(`${label}: ${contender.name}, ${Math.round(rateOf(sample))} a second${figures.join('')}`);
    }
  }
  const baseline = median(entries[0]?.samples.map(rateOf) ?? []);
  return entries.map(({ contender, samples }) => {
    const rates = samples.map(rateOf);
    return {
      contender: contender.name,
      rate: { median: median(rates), least: Math.min(...rates), most: Math.max(...rates) },
      ratio: median(rates) / baseline,
      cpuSecondsPer100k: mapCpu((part) =>
        median(samples.map(({ cpuSeconds, messages }) => (cpuSeconds[part] / messages) * 100_000)),
      ),
      figures: Object.fromEntries(
        Object.keys(samples[0]?.figures ?? {}).map((name) => [
          name,
          median(samples.map(({ figures }) => figures?.[name] ?? Number.NaN)),
        ]),
      ),
      samples,
    };
  });
}
