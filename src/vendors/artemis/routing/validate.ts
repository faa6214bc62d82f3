import { type Hazard, invalidField } from '../../../model/hazard.ts';
import { describeWildcards, hasWildcard, type Wildcards } from '../../../model/wildcards.ts';
import { addressProblem, type NameProblem, regexCharactersIn } from '../address-names.ts';
import { whyNotXmlName } from '../export/names.ts';
import { checkFilter } from '../filter/filter.ts';
import { slipIn } from '../filter/slips.ts';
import { READ_AS_EMPTY } from '../jolokia/protocol.ts';
import { whyNotAttribute } from '../settings/text.ts';
import { type OwnedDivert, ROUTES, type Routing } from './model.ts';

// What is installed must work exactly, and must be able to move into broker.xml unchanged.

export function unsafe(why: string | null | false): NameProblem | null {
  return why ? ['UNSAFE_NAME', why] : null;
}

export function textProblem(text: string): NameProblem | null {
  const why = whyNotAttribute(text);
  return unsafe(why && `It ${why}.`);
}

export function wordProblem(text: string): NameProblem | null {
  return (
    unsafe(/^$|^\s|\s$|\p{Cc}/u.test(text) && 'It must not be empty, be padded or hold control characters.') ??
    textProblem(text)
  );
}

function targetProblem(address: string, wildcards: Wildcards): NameProblem | null {
  return (
    unsafe(address.includes(',') && 'The broker would read `,` as a list of targets. Install a divert for each.') ??
    addressProblem(address, wildcards) ??
    textProblem(address)
  );
}

export function filterProblem(filter: string, isExclusive: boolean): NameProblem | null {
  const checked = checkFilter(filter);
  const why = 'problem' in checked ? checked.problem : (slipIn(filter, isExclusive) ?? textProblem(filter)?.[1]);
  return why ? ['INVALID_FILTER', why] : null;
}

function matchProblem(match: string, wildcards: Wildcards): NameProblem | null {
  const { delimiter, singleWord, anyWords } = wildcards;
  const words = match.split(delimiter);
  if (words.some((word) => hasWildcard(word, wildcards) && word.length > 1))
    return unsafe(`A wildcard must be a whole word. This broker has ${describeWildcards(wildcards)}.`);
  if (words.slice(0, -1).includes(anyWords)) return unsafe(`\`${anyWords}\` may only be the last word.`);
  const [special] = regexCharactersIn(match, wildcards);
  if (special) {
    return unsafe(
      `The broker would read its \`${special}\` as a regular expression. Put \`${singleWord}\` for that word.`,
    );
  }
  if (match.includes('::')) return unsafe('The broker splits a name at `::`. Give the address part alone.');
  return unsafe(match === '""' && 'Jolokia reads it as an empty value.') ?? wordProblem(match);
}

function roleProblem(role: string): NameProblem | null {
  if (/[,\s]/.test(role))
    return unsafe('The broker splits role names at commas and spaces. Give one grant for each role.');
  return unsafe(READ_AS_EMPTY.test(role) && 'Jolokia reads it as an empty value.') ?? wordProblem(role);
}

export type Check = [field: string, text: string, problem: (text: string) => NameProblem | null];

function* divertChecks({ name, spec }: OwnedDivert, wildcards: Wildcards): Generator<Check> {
  yield ['name', name, (text) => unsafe(whyNotXmlName(text))];
  yield ['address', spec.address, (text) => addressProblem(text, wildcards) ?? textProblem(text)];
  yield ['forwardingAddress', spec.forwardingAddress, (text) => targetProblem(text, wildcards)];
  if (spec.filter !== null) yield ['filter', spec.filter, (text) => filterProblem(text, spec.exclusive)];
  if (spec.routingName !== null) yield ['routingName', spec.routingName, wordProblem];
  if (spec.transformer) yield ['transformer.className', spec.transformer.className, wordProblem];
  for (const [key, value] of Object.entries(spec.transformer?.properties ?? {})) {
    // A value may be a secret, so the refusal quotes only its name.
    yield ['transformer.properties', key, () => textProblem(key) ?? textProblem(value)];
  }
}

function* checksOf(resource: Routing, wildcards: Wildcards): Generator<Check> {
  if (resource.kind === 'DIVERT') return yield* divertChecks(resource, wildcards);
  yield ['match', resource.name, (text) => matchProblem(text, wildcards)];
  if (resource.kind === 'ADDRESS_SETTING') {
    const patternProblem = (text: string) =>
      unsafe(hasWildcard(text, wildcards) && 'It must be one address, with no wildcard.');
    for (const key of ROUTES) yield [`values.${key}`, String(resource.spec.values[key] ?? ''), patternProblem];
  }
  if (resource.kind === 'SECURITY_SETTING')
    for (const { role } of resource.spec.grants) yield ['grants.role', role, roleProblem];
}

export function validateRouting(resource: Routing, wildcards: Wildcards): Hazard[] {
  return failedChecks(checksOf(resource, wildcards));
}

export function failedChecks(checks: Iterable<Check>): Hazard[] {
  return [...checks].flatMap(([field, text, problemOf]): Hazard[] => {
    const [code, why] = problemOf(text) ?? [];
    const message = `${JSON.stringify(text.slice(0, 200))} cannot be used as \`${field}\`. ${why}`;
    return code ? [invalidField(code, field, message)] : [];
  });
}
