// A filter's short comparison, such as `region = EU`, which looks in every place that may have the field.
import { FIELDS, QUOTED } from './cel.ts';

export interface Condition {
  where: string;
  meaning: string;
  /** Lets the gateway use its index. */
  id?: Partial<Record<'messageId' | 'correlationId', string>>;
  /** It was typed as CEL. */
  isCel?: boolean;
  /** What joins its parts. */
  by?: 'and' | 'or';
}

/** A key, an index, or null for `[*]`. */
type Step = string | number | null;
type Test = (subject: string) => string;

const KEY = String.raw`[\p{L}_@$][\p{L}\p{N}_@$-]*`;
const STEP = String.raw`\.(?:${KEY}|\d+)|\[(?:\d+|\*|${QUOTED})\]`;
export const COMPARISON = String.raw`(${KEY}(?:${STEP})*)\s*(===?|!=|<>|[<>]=?|=)\s*(${QUOTED}|[^\s'"()[\]&|=<>\uE000]+)`;
const PROPERTIES = [...FIELDS.texts, ...FIELDS.numbers, ...FIELDS.flags];
const LITERAL = /^(?:-?(?:0|[1-9]\d{0,17})(?:\.\d+)?|true|false|null)$/;
const IDS = { messageId: 'the message id', correlationId: 'the correlation id' };
const RELATIONS: Record<string, string> = { '<': ' under', '<=': ' at most', '>': ' over', '>=': ' at least' };

export const quote = (text: string): string => JSON.stringify(text);
export const unquote = (text: string): string =>
  /^['"]/.test(text) ? text.slice(1, -1).replace(/\\(['"\\])/g, '$1') : text;

function stepsOf(path: string): Step[] {
  return [...`.${path}`.matchAll(new RegExp(STEP, 'gsu'))].map(([step]) => {
    const inner = step.startsWith('.') ? step.slice(1) : step.slice(1, -1);
    return inner === '*' ? null : /^\d{1,9}$/.test(inner) ? Number(inner) : unquote(inner);
  });
}

/** Where a step is lacking it fails, which `||` passes over and `!` does not. A guarded one is false there. */
function testAt(subject: string, steps: readonly Step[], test: Test, isGuarded: boolean): string {
  const [step, ...rest] = steps;
  if (step === undefined) return test(subject);
  if (step === null) {
    const element = `each${rest.length}`;
    return `${subject}.exists(${element}, ${testAt(element, rest, test, isGuarded)})`;
  }
  const inner = testAt(`${subject}[${JSON.stringify(step)}]`, rest, test, isGuarded);
  if (!isGuarded) return inner;
  if (typeof step === 'number') return `type(${subject}) == list && size(${subject}) > ${step} && ${inner}`;
  const isMap = /^(?:headers|brokerHeaders)$/.test(subject) ? '' : `type(${subject}) == map && `;
  return `${isMap}${quote(step)} in ${subject} && ${inner}`;
}

/** Undefined if it compares a time, or with a field, which only CEL can. */
export function comparison(text: string, roots: readonly string[], isNegated: boolean): Condition | undefined {
  const [, path = '', sign = '', written = ''] = new RegExp(`^${COMPARISON}$`, 'su').exec(text) ?? [];
  const isOwn = PROPERTIES.includes(path);
  const isOfField = FIELDS.roots.some((root) => written.startsWith(`${root}.`));
  if (!path || FIELDS.times.includes(path) || isOfField || (isOwn && written === 'null')) return;

  const value = unquote(written);
  const denies = isNegated !== (sign === '!=' || sign === '<>');
  const said = `is${denies ? ' not' : ''}${RELATIONS[sign] ?? ''} ${LITERAL.test(written) ? written : quote(value)}`;
  if (!denies && !RELATIONS[sign] && Object.hasOwn(IDS, path)) {
    const meaning = `${IDS[path as keyof typeof IDS]} ${said}`;
    return { where: `${path} == ${quote(value)}`, meaning, id: { [path]: value } };
  }

  // The user cannot tell 777 from "777" in XML or in a header, so either will do.
  const holds: Test = (subject) =>
    RELATIONS[sign]
      ? `${subject} ${sign} ${/^-?\d/.test(written) && LITERAL.test(written) ? written : quote(value)}`
      : `${subject} in [${LITERAL.test(value) ? `${value}, ` : ''}${quote(value)}]`;
  const steps = stepsOf(path);
  const [root, ...rest] = steps;
  const isRooted = rest.length > 0 && (root === '$' || roots.includes(root as string));
  const mayBeHeader = !path.includes('[');
  const places: [name: string, steps: Step[]][] = [];
  if (isRooted) places.push([root === '$' ? 'body' : (root as string), rest]);
  else {
    if (isOwn) places.push([path, []]);
    if (mayBeHeader) places.push(['headers', [path]], ['brokerHeaders', [path]]);
    places.push(['body', steps]);
  }
  const anywhere = (test: Test, isGuarded = false): string =>
    places
      .map(([name, at]) => {
        const guard = isGuarded && (name === 'body' || at.length === 0) ? `${name} != null && ` : '';
        return guard + testAt(at.length > 0 ? name : `dyn(${name})`, at, test, isGuarded);
      })
      .join(' || ');
  const kinds = `the ${isOwn ? 'property, ' : ''}${mayBeHeader ? 'header or ' : ''}body field `;
  return {
    // Some place must have another value, and none this one.
    where: denies
      ? `(${anywhere((subject) => `!(${holds(subject)})`)}) && !(${anywhere(holds, true)})`
      : anywhere(holds),
    meaning: `${isRooted ? '' : kinds}${path} ${said}`,
  };
}
