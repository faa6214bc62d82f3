// What a user types into a filter. Words and comparisons, joined by spaces, `and` and `or`, are written out as CEL.
// What is CEL already goes to the gateway as it was typed, so that a refusal's position is the user's.

export interface Query {
  filter: { where: string; messageId?: string; correlationId?: string };
  /** How it was understood, in words. */
  meaning: string;
}

interface Condition {
  where: string;
  meaning: string;
  /** Lets the gateway use its index. */
  id?: Partial<Record<'messageId' | 'correlationId', string>>;
}

/** A key, an index, or null for `[*]`. */
type Step = string | number | null;

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const KEY = String.raw`[\p{L}_@$][\p{L}\p{N}_@$-]*`;
const STEP = String.raw`\.(?:${KEY}|\d+)|\[(?:\d+|\*|${QUOTED})\]`;
const END = String.raw`(?=\s|$|&&|\|\|)`;
const COMPARISON = String.raw`(${KEY}(?:${STEP})*)\s*(===?|!=|<>|[<>]=?|=)\s*(${QUOTED}|[^\s'"()[\]&|=<>]+)${END}`;
const TERM = new RegExp(String.raw`${COMPARISON}|(${QUOTED})${END}|&&|\|\||\S+`, 'gsu');
/** What only an expression has, once each comparison is `#` and each quoted text is empty. */
const CODE = [
  /(?<![\w.])(?:body|headers|brokerHeaders)[.[]/,
  /(?<![\w.])(?:has|size|mentions|timestamp|duration|int|double|string)\(/,
  /\.(?:contains|matches|startsWith|endsWith|exists|all|size)\(/,
  /\bin\s*\[|^[!(].*[#=<>]|\s(?:[=!<>]?=|[<>])(?:\s|$)|# [-+*/%?] /,
  /(?:!|&& |\|\| )(?:durable|masked|possibleDuplicate)\b|\b(?:durable|masked|possibleDuplicate) (?:&&|\|\|)/,
];
const ROOTS = ['body', 'headers', 'brokerHeaders'];
const OWN_FIELDS =
  /^(?:replyTo|subject|groupId|routingKey|contentType|contentEncoding|node|priority|groupSequence|durable|possibleDuplicate|masked|messageId|correlationId|text)$/;
const LITERAL = /^(?:-?(?:0|[1-9]\d{0,17})(?:\.\d+)?|true|false|null)$/;
const IDS = { messageId: 'the message id', correlationId: 'the correlation id' };
const VERBS: Record<string, string> = {
  '==': 'is',
  '!=': 'is not',
  '<': 'is under',
  '<=': 'is at most',
  '>': 'is over',
  '>=': 'is at least',
};

const quote = (text: string): string => JSON.stringify(text);
const unquote = (text: string): string => (/^['"]/.test(text) ? text.slice(1, -1).replace(/\\(['"\\])/g, '$1') : text);

/** Undefined for blank input. */
export function parseQuery(input: string): Query | undefined {
  const text = input.trim();
  if (!text) return;
  const terms = [...text.matchAll(TERM)];
  const alternatives: Condition[][] = [[]];
  let comparesFields = false;
  for (const [index, [term, path, operator = '', value = '', phrase]] of terms.entries()) {
    const conditions = alternatives.at(-1) as Condition[];
    const joins = conditions.length > 0 && index < terms.length - 1;
    if (joins && /^(?:or|\|\|)$/i.test(term)) alternatives.push([]);
    else if (joins && /^(?:and|&&)$/i.test(term)) continue;
    else if (path) {
      comparesFields ||= /^(?:body|headers|brokerHeaders)\./.test(value) || (value === 'null' && OWN_FIELDS.test(path));
      conditions.push(comparison(path, operator, value));
    } else {
      const word = phrase ? unquote(phrase) : term;
      conditions.push({ where: `mentions(${quote(word)})`, meaning: `it mentions ${quote(word)} in any case` });
    }
  }
  const shape = terms.map(([term, path]) => (path ? '#' : term.replace(new RegExp(QUOTED, 'gs'), '""'))).join(' ');
  if (comparesFields || CODE.some((sign) => sign.test(shape)))
    return { filter: { where: text }, meaning: 'this CEL expression holds' };
  const joined = (part: 'where' | 'meaning', and: string, or: string): string =>
    alternatives.map((conditions) => conditions.map((each) => each[part]).join(and)).join(or);
  const ids = alternatives.length === 1 ? alternatives.flat().map(({ id }) => id) : [];
  return {
    filter: Object.assign({ where: joined('where', ' && ', ' || ') }, ...ids),
    meaning: joined('meaning', ' and ', ', or '),
  };
}

function stepsOf(path: string): Step[] {
  return [...`.${path}`.matchAll(new RegExp(STEP, 'gsu'))].map(([step]) => {
    const inner = step.startsWith('.') ? step.slice(1) : step.slice(1, -1);
    return inner === '*' ? null : /^\d{1,9}$/.test(inner) ? Number(inner) : unquote(inner);
  });
}

function testAt(subject: string, steps: readonly Step[], test: (value: string) => string): string {
  const [step, ...rest] = steps;
  if (step === undefined) return test(subject);
  if (step !== null) return testAt(`${subject}[${JSON.stringify(step)}]`, rest, test);
  const element = `each${rest.length}`;
  return `${subject}.exists(${element}, ${testAt(element, rest, test)})`;
}

function comparison(path: string, sign: string, written: string): Condition {
  const operator = sign === '<>' ? '!=' : sign.startsWith('=') ? '==' : sign;
  const value = unquote(written);
  const said = `${VERBS[operator]} ${LITERAL.test(written) ? written : quote(value)}`;
  if (operator === '==' && Object.hasOwn(IDS, path)) {
    const meaning = `${IDS[path as keyof typeof IDS]} ${said}`;
    return { where: `${path} == ${quote(value)}`, meaning, id: { [path]: value } };
  }

  // The user cannot tell 777 from "777" in XML or in a header, so either will do.
  const spellings = `[${LITERAL.test(value) ? `${value}, ` : ''}${quote(value)}]`;
  const test = (subject: string): string => {
    if (operator === '==') return `${subject} in ${spellings}`;
    if (operator === '!=') return `!(${subject} in ${spellings})`;
    return `${subject} ${operator} ${/^-?\d/.test(written) && LITERAL.test(written) ? written : quote(value)}`;
  };
  const steps = stepsOf(path);
  const [root, ...rest] = steps;
  if (rest.length > 0 && (root === '$' || ROOTS.includes(root as string)))
    return { where: testAt(root === '$' ? 'body' : (root as string), rest, test), meaning: `${path} ${said}` };

  const isOwn = OWN_FIELDS.test(path);
  const mayBeHeader = !path.includes('[');
  const tests = [
    ...(isOwn ? [test(`dyn(${path})`)] : []),
    ...(mayBeHeader ? ['headers', 'brokerHeaders'].map((headers) => testAt(headers, [path], test)) : []),
    testAt('body', steps, test),
  ];
  const places = `${isOwn ? 'property, ' : ''}${mayBeHeader ? 'header or ' : ''}body field`;
  return { where: `(${tests.join(' || ')})`, meaning: `the ${places} ${path} ${said}` };
}
