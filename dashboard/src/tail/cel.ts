// Tells CEL from the short forms of a filter, so that an expression means here what it means in the API.

/** The gateway's names for the parts of a captured message. */
export const FIELDS = {
  roots: ['body', 'headers', 'brokerHeaders'],
  texts: [
    ...['text', 'messageId', 'correlationId', 'replyTo', 'subject', 'groupId', 'routingKey', 'contentType'],
    ...['contentEncoding', 'address', 'node', 'damage'],
  ],
  numbers: ['priority', 'groupSequence'],
  flags: ['durable', 'possibleDuplicate', 'masked'],
  times: ['sentAt', 'capturedAt'],
};

export const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const NUMBER = String.raw`0x[\da-fA-F]+[uU]?|(?:0|[1-9]\d*)(?:[uU]|(?:\.\d+)?(?:[eE][-+]?\d+)?)`;
const MEMBER = String.raw`\.[A-Za-z_]\w*|\[(?:\d+|${QUOTED})\]`;
const NAMES = Object.values(FIELDS).flat().join('|');
/** A minus needs its spaces, or a date and `node-1` would be sums. */
const OPERATOR = String.raw`\s*(?:[=!<>]=|[+*/%<>?:]|\s-\s|\sin\s)\s*`;
/** Each operand is `#`. */
const FORMULA = new RegExp(String.raw`^[!(-]*#\)*(?:${OPERATOR}[!(-]*#\)*)+$`);
const FLAG = new RegExp(String.raw`^(?:!\s*)*(?:${FIELDS.flags.join('|')})$`);

/** As in `priority == "high"`, which CEL refuses, and which must mean a header or a field of the body. */
function mixesTypes(text: string, roots: readonly string[]): boolean {
  const [, name = '', value] = /^(\w+)\s*[=!]=\s*(["'\d-]|true$|false$)/.exec(text) ?? [];
  if (!value || name === 'body') return false;
  const fitting = /["']/.test(value) ? FIELDS.texts : /[\d-]/.test(value) ? FIELDS.numbers : FIELDS.flags;
  return roots.includes(name) || !fitting.includes(name);
}

/** Whether it is a flag, or compares nothing but fields and literals as CEL does. */
export function isFormula(text: string, roots: readonly string[]): boolean {
  const field = `(?:${roots.join('|')})(?:${MEMBER})*|${NAMES}`;
  const operand = new RegExp(String.raw`(?:[rb]?(?:${QUOTED})|(${field})|${NUMBER}|true|false|null)(?![\w.])`, 'gs');
  const shape = text.replace(operand, '#');
  const hasField = [...text.matchAll(operand)].some(([, name]) => name);
  const compares = hasField && FORMULA.test(shape) && /[=<>?]|in/.test(shape);
  return FLAG.test(text) || (compares && !mixesTypes(text, roots));
}

/** Whether it has what only an expression has, sound or not. Each short comparison is `#`, and each quoted text empty. */
export function hasCode(shape: string, roots: readonly string[]): boolean {
  return [
    new RegExp(String.raw`(?<![\w.-])(?:(?:${roots.join('|')})[.[]|(?:${NAMES})\.\w+\()`),
    /(?<![\w.])(?:has|size|mentions|timestamp|duration|int|uint|double|string|bool|bytes|dyn)\(/,
    /\.(?:contains|matches|startsWith|endsWith|exists|exists_one|all|size)\(/,
    /\bin\s*[[{]|^[!(].*[#=<>]|(?:^|\s)(?:[=!<>]?=|[<>])(?:\s|$)|# [-+*/%?] /,
  ].some((sign) => sign.test(shape));
}
