import type { HazardCode } from '../../model/hazard.ts';
import { RESERVED_PREFIX } from '../../model/tap.ts';
import { hasWildcard, type Wildcards } from '../../model/wildcards.ts';
import { READ_AS_EMPTY } from './jolokia/protocol.ts';

export type NameProblem = [HazardCode, string];

const MAX_ADDRESS_LENGTH = 1000;

const BROKERS_OWN = ['activemq.management', 'activemq.notifications', '$.artemis.internal', '$sys.', '$ACTIVEMQ_'];

const MANGLED: [RegExp, string][] = [
  [/::/, 'The broker splits a name at `::`, and could never remove the divert. Give the address part alone.'],
  [/\?/, 'The broker reads what follows `?` as options. Give the address without them.'],
  [/^\s|\s$/, 'The broker and its clients trim spaces around a name. Give the address without them.'],
  [/[\p{Cc}\p{Cs}]/u, 'It holds a control character or half of a surrogate pair. Give the address without it.'],
  [READ_AS_EMPTY, 'Jolokia reads this name as an empty value.'],
  [/^(?:queue|topic):\/\//, 'Clients strip this prefix before they send. Give the address without it.'],
  [/^$/, 'It is empty. Name an address.'],
];

/** Tapline's own, or the broker's. */
export function isInternal(name: string): boolean {
  return [RESERVED_PREFIX, ...BROKERS_OWN].some((prefix) => name.startsWith(prefix));
}

/** Why no divert, a tap's included, may start or end at this address. */
export function addressProblem(address: string, wildcards: Wildcards): NameProblem | null {
  if (address.length > MAX_ADDRESS_LENGTH) return ['UNSAFE_NAME', `It has over ${MAX_ADDRESS_LENGTH} characters.`];
  if (hasWildcard(address, wildcards)) {
    const both = `\`${wildcards.singleWord}\` and \`${wildcards.anyWords}\``;
    return ['WILDCARD_SOURCE', `The broker reads ${both} as wildcards. Install one for each address.`];
  }
  if (address.startsWith(RESERVED_PREFIX)) {
    return [
      'RESERVED_NAME',
      `Names that start with \`${RESERVED_PREFIX}\` are Tapline's own. Give the original address.`,
    ];
  }
  if (BROKERS_OWN.some((prefix) => address.startsWith(prefix))) {
    return ['RESERVED_NAME', "It carries the broker's internal traffic. Give an application's address."];
  }
  const mangled = MANGLED.find(([pattern]) => pattern.test(address));
  return mangled ? ['UNSAFE_NAME', mangled[1]] : null;
}

/** The broker makes a regular expression of a setting's match, and escapes none of these. */
export function regexCharactersIn(match: string, { singleWord, anyWords }: Wildcards): string[] {
  return (match.match(/[()[\]{}\\+*?^|]/g) ?? []).filter((each) => each !== singleWord && each !== anyWords);
}
