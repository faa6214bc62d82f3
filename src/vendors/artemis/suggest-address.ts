import { distance } from 'fastest-levenshtein';
import { isInternal } from './address-names.ts';

/** Clients change case, and MQTT and STOMP change what stands between words. */
function wordsOf(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '.');
}

/** The broker's address that was most likely meant by one that it lacks; null if none is close. */
export function suggestAddress(missing: string, addresses: readonly string[]): string | null {
  const wanted = wordsOf(missing);
  const remoteness = (address: string): number => {
    const words = wordsOf(address);
    if (words === wanted) return 0;
    // An acceptor strips its `anycastPrefix` or `multicastPrefix`, such as `jms.queue.`. The longest rest is closest.
    if (wanted.endsWith(`.${words}`)) return (missing.endsWith(address) ? 1 : 1.5) + 0.5 / words.length;
    const slack = Math.min(2, Math.floor(wanted.length / 5));
    const edits = Math.abs(words.length - wanted.length) > slack ? Infinity : distance(words, wanted);
    return edits <= slack ? 2 + edits : Infinity;
  };
  let best = { address: null as string | null, remoteness: Infinity };
  for (const address of addresses) {
    const next = { address, remoteness: isInternal(address) ? Infinity : remoteness(address) };
    if (next.remoteness < best.remoteness) best = next;
  }
  return best.address;
}

export function missingAddress(address: string, addresses: readonly string[]): string {
  const suggestion = suggestAddress(address, addresses);
  const advice = suggestion === null ? 'Check its spelling.' : `Did you mean ${JSON.stringify(suggestion)}?`;
  return `The address ${JSON.stringify(address)} does not exist. ${advice}`;
}
