import type { Hazard, HazardCode } from '../../../model/hazard.ts';
import { RESERVED_PREFIX, type TapSpec } from '../../../model/tap.ts';
import { checkFilter } from '../filter.ts';

const MAX_ADDRESS_LENGTH = 1000;

const BROKERS_OWN = ['activemq.management', 'activemq.notifications', '$.artemis.internal', '$sys.', '$ACTIVEMQ_'];

const MANGLED: [RegExp, string][] = [
  [/::/, 'The broker splits a name at `::`, and could never remove the divert. Tap the address part alone.'],
  [/\?/, 'The broker reads what follows `?` as options. Give the address without them.'],
  [/^\s|\s$/, 'The broker and its clients trim spaces around a name. Give the address without them.'],
  [/[\p{Cc}\p{Cs}]/u, 'It holds a control character or half of a surrogate pair. Give the address without it.'],
  [/^(?:\[null\]|"")$/, 'Jolokia reads this name as an empty value, so this address cannot be tapped.'],
  [/^(?:queue|topic):\/\//, 'Clients strip this prefix before they send. Give the address without it.'],
  [/^$/, 'It is empty. Name the address whose messages you want.'],
];

function addressProblem(address: string): [HazardCode, string] | null {
  if (address.length > MAX_ADDRESS_LENGTH) return ['UNSAFE_NAME', `It has over ${MAX_ADDRESS_LENGTH} characters.`];
  if (/[*#]/.test(address)) {
    return ['WILDCARD_SOURCE', 'The broker reads `*` and `#` as wildcards. Install a tap for each address.'];
  }
  if (address.startsWith(RESERVED_PREFIX)) {
    return [
      'RESERVED_NAME',
      `Names that start with \`${RESERVED_PREFIX}\` are Tapline's own. Tap the original address.`,
    ];
  }
  if (BROKERS_OWN.some((prefix) => address.startsWith(prefix))) {
    return ['RESERVED_NAME', "It carries the broker's internal traffic. Tap an application's address."];
  }
  const mangled = MANGLED.find(([pattern]) => pattern.test(address));
  return mangled ? ['UNSAFE_NAME', mangled[1]] : null;
}

export function validateTap(spec: TapSpec): Hazard[] {
  const { address, filter } = spec.source.artemis;
  const hazards: Hazard[] = [];
  const [code, why] = addressProblem(address) ?? [];
  if (code) {
    const message = `The address ${JSON.stringify(address.slice(0, 200))} cannot be tapped. ${why}`;
    hazards.push({ code, severity: 'BLOCKING', message, field: 'source.artemis.address' });
  }
  const checked = filter === null ? null : checkFilter(filter);
  if (checked && 'problem' in checked) {
    const message = `The filter is not valid. ${checked.problem}`;
    hazards.push({ code: 'INVALID_FILTER', severity: 'BLOCKING', message, field: 'source.artemis.filter' });
  }
  return hazards;
}
