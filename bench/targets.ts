import type { Result, Scenario, Target } from './scenario.ts';

export type Verdict = Target & { isMet: boolean };

export function verdictsOf({ maxCost, targets }: Pick<Scenario, 'maxCost' | 'targets'>, results: Result[]): Verdict[] {
  const resultOf = (name: string): Result => {
    const result = results.find(({ contender }) => contender === name);
    if (!result) throw new Error(`No contender is named ${name}.`);
    return result;
  };
  const costs = results
    .slice(1)
    .flatMap(({ contender, ratio }): Target[] =>
      maxCost ? [{ label: `${contender}, times as long as the baseline`, value: 1 / ratio, most: maxCost }] : [],
    );
  return [...costs, ...(targets?.(resultOf) ?? [])].map((target) => ({
    ...target,
    isMet: 'least' in target ? target.value >= target.least : target.value <= target.most,
  }));
}
