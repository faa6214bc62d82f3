import { EvaluationError } from '@marcbachmann/cel-js';
import type { Decoding } from '../../model/decoding.ts';
import type { LoggedMessage } from '../../model/log.ts';
import type { Envelope, Message } from '../../model/message.ts';
import { Decoded } from '../decode/decoded.ts';
import { Tree } from '../decode/tree.ts';
import { parsePath } from '../json-path.ts';
import { XML_TEXT } from '../json-scan.ts';
import { pathVerdict, textVerdict, type Verdict } from './body.ts';
import { Evaluation, type Filtered, LACKING, type Setting } from './evaluation.ts';
import { compile, programOf, type Uses, type Variables } from './expression.ts';
import type { HeaderCondition, MessageFilter } from './filter.ts';

export type { Verdict };
export type Matcher<Given = LoggedMessage> = (message: Given, spec: Setting) => Verdict;

type Test = (message: Filtered, decode: () => Decoded, spec: Setting) => Verdict;
type View = (message: Message, decoding: Decoding | undefined) => Decoded;

export function isLacking(error: unknown): boolean {
  if (!(error instanceof EvaluationError)) return error === LACKING;
  const isOnNull = /overload|operand|condition/.test(error.code) && /\bnull/.test(error.summary);
  return isOnNull || error.code === 'no_such_key' || error.code === 'index_out_of_bounds';
}

/** Whether an XML element repeats where one was expected, or has attributes where only its text was. */
function hasOtherShape(json: unknown, uses: Uses): boolean {
  if (typeof json !== 'object' || json === null) return false;
  return Object.entries(json).some(
    ([key, child]) =>
      (uses.value.has(key) && (Array.isArray(child) || Object.hasOwn(child, XML_TEXT))) ||
      (uses.object.has(key) && Array.isArray(child)) ||
      hasOtherShape(child, uses),
  );
}

function whereTest(where: string, variables: Variables): Test {
  const { run, patterns, uses } = programOf(where, variables);
  const test = (message: Filtered, decode: () => Decoded, spec: Setting, usesMaps = false): Verdict => {
    const evaluation = new Evaluation(message, decode, { spec, variables, patterns }, usesMaps);
    const unlessMisread = (): Verdict =>
      evaluation.readsXml && hasOtherShape(decode().json, uses) ? 'UNSURE' : 'NO_MATCH';
    const { stackTraceLimit } = Error;
    // Each lacking field is an exception, whose trace would cost more than the rest.
    Error.stackTraceLimit = 0;
    try {
      const result = run(evaluation);
      if (result === true) return 'MATCH';
      return (result === false || result === null) && !evaluation.metDoubtful ? unlessMisread() : 'UNSURE';
    } catch (error) {
      if (evaluation.metUnknown || evaluation.metDoubtful) return 'UNSURE';
      if (!isLacking(error)) return usesMaps ? 'UNSURE' : test(message, decode, spec, true);
      return unlessMisread();
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  };
  return test;
}

function hasHeader({ headers, brokerHeaders }: Envelope, { name, equals }: HeaderCondition): boolean {
  return [headers, brokerHeaders].some((list) =>
    list.some((header) => header.name === name && (equals === undefined || header.value === equals)),
  );
}

/** The cheapest first. */
function testsOf(filter: MessageFilter): Test[] {
  const { capturedFrom = -Infinity, capturedBefore = Infinity, messageId, correlationId } = filter;
  const { headers = [], bodyContains, json = [], where, variables = {} } = filter;
  const ofEnvelope: Test = ({ envelope, capturedAt }) =>
    (!capturedAt || (capturedAt.getTime() >= capturedFrom && capturedAt.getTime() < capturedBefore)) &&
    (messageId === undefined || envelope.messageId === messageId) &&
    (correlationId === undefined || envelope.correlationId === correlationId) &&
    headers.every((condition) => hasHeader(envelope, condition))
      ? 'MATCH'
      : 'NO_MATCH';
  const ofText: Test = (message, decode) =>
    textVerdict(message, decode(), (text) => text.includes(bodyContains as string));
  const ofPaths = json.map(({ path, equals }): Test => {
    const steps = parsePath(path);
    return (_message, decode) => pathVerdict(decode(), steps, equals);
  });
  return [ofEnvelope, ...(bodyContains ? [ofText] : []), ...ofPaths, ...(where ? [whereTest(where, variables)] : [])];
}

/** The one meaning of a filter, for history and streams alike. Only a MATCH is delivered. */
export function matcherOf(filter: MessageFilter, view: View = (...given) => new Decoded(...given)): Matcher<Filtered> {
  const tests = testsOf(filter);
  return (message, spec) => {
    let decoded: Decoded | undefined;
    const decode = (): Decoded => (decoded ??= view(message, spec.decode));
    let verdict: Verdict = 'MATCH';
    for (const test of tests) {
      const next = test(message, decode, spec);
      if (next === 'NO_MATCH') return next;
      if (next === 'UNSURE') verdict = next;
    }
    return verdict;
  };
}

/** An expression's value as text. It is null for a message that lacks a field, and undefined if it cannot be known. */
export function evaluatorOf(source: string): (message: Filtered, spec: Setting) => string | null | undefined {
  const { run, patterns } = compile(source, {}, true);
  return (message, spec) => {
    let decoded: Decoded | undefined;
    const decode = (): Decoded => (decoded ??= new Decoded(message, spec.decode));
    const evaluation = new Evaluation(message, decode, { spec, variables: {}, patterns }, false);
    try {
      const value = run(evaluation);
      if (typeof value !== 'object' || value === null) return value === null ? null : String(value);
      return value instanceof Date ? value.toISOString() : JSON.stringify(new Tree(false).json(value));
    } catch (error) {
      return isLacking(error) && !evaluation.metUnknown ? null : undefined;
    }
  };
}
