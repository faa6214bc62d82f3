/**
 * Says which gateway is to have each of one broker's taps: free ones go to the least busy, and then as few move as
 * make the load even. A tap whose holder is no candidate stays there. Every gateway gets the same answer.
 *
 * `taps` are in the order in which they should rather move. `holders` has every lease, other brokers' too.
 */
export function spread(
  taps: readonly string[],
  holders: ReadonlyMap<string, string>,
  candidates: readonly string[],
): Map<string, string> {
  const plan = new Map(holders);
  const loads = new Map(candidates.map((id) => [id, [...holders.values()].filter((each) => each === id).length]));
  const loadOf = (gateway: string | undefined): number => loads.get(gateway ?? '') ?? 0;
  const idlest = (): string => candidates.reduce((best, each) => (loadOf(each) < loadOf(best) ? each : best));
  const give = (tap: string, to: string): void => {
    const from = plan.get(tap);
    if (from) loads.set(from, loadOf(from) - 1);
    loads.set(to, loadOf(to) + 1);
    plan.set(tap, to);
  };

  if (candidates.length === 0 || taps.length === 0) return plan;
  for (const tap of taps) if (!plan.has(tap)) give(tap, idlest());
  for (;;) {
    const ofBusiest = taps.reduce((best, each) => (loadOf(plan.get(each)) > loadOf(plan.get(best)) ? each : best));
    if (loadOf(plan.get(ofBusiest)) - loadOf(idlest()) < 2) return plan;
    give(ofBusiest, idlest());
  }
}
