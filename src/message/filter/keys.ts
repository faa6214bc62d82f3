// Finds who may be concerned without asking each caller. From an expression over a message and a caller's claims, it
// derives keys for both, such that the expression can be true only where the two have a key in common.
import type { ASTNode } from '@marcbachmann/cel-js';
import type { LoggedMessage } from '../../model/log.ts';
import type { TapSpec } from '../../model/tap.ts';
import type { Decoded } from '../decode/decoded.ts';
import { Evaluation, FIELD_TYPES } from './evaluation.ts';
import { programOfPart, treeOf } from './expression.ts';
import { isLacking } from './matcher.ts';

export const CLAIMS = 'claims';

/** Null for too many to list, which must be taken to have one in common with any other. */
export type Keys = readonly string[] | null;

interface Given {
  message?: LoggedMessage;
  decode?: () => Decoded;
  spec?: TapSpec;
  claims?: object;
}

type Side = (given: Given) => Keys;

export interface KeyPlan {
  ofMessage: Side;
  ofCaller: Side;
}

const MAX_KEYS = 1000;
const ONE_KEY = ['*'];
const FAILED = Symbol('failed');
const always: Side = () => ONE_KEY;

function namesIn(node: unknown): string[] {
  if (Array.isArray(node)) return node.flatMap(namesIn);
  const { op, args } = (node ?? {}) as Partial<ASTNode>;
  if (op === 'id') return [args as string];
  // It reads the message without naming a field.
  if (op === 'call' && (args as unknown[])[0] === 'mentions') return ['text', ...namesIn(args)];
  return op && op !== 'value' ? namesIn(args) : [];
}

const readsClaims = (node: ASTNode): boolean => namesIn(node).includes(CLAIMS);
const readsMessage = (node: ASTNode): boolean => namesIn(node).some((name) => Object.hasOwn(FIELD_TYPES, name));

/** Equal values have one key. */
function keyOf(value: unknown): string {
  if (typeof value === 'object' && value !== null) return '';
  return String(typeof value === 'bigint' ? Number(value) : value);
}

function membersOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  if (value instanceof Map) return [...value.keys()];
  return typeof value === 'object' && value !== null ? Object.keys(value) : [value];
}

const bounded = (keys: string[]): Keys => (keys.length > MAX_KEYS ? null : keys);

function either(left: Keys, right: Keys): Keys {
  return left && right && bounded([...left.map((key) => `<${key}`), ...right.map((key) => `>${key}`)]);
}

function both(left: Keys, right: Keys): Keys {
  if (left?.length === 0 || right?.length === 0) return [];
  if (!left || !right || left.length * right.length > MAX_KEYS) return null;
  return left.flatMap((first) => right.map((second) => `${first}&${second}`));
}

/** For an expression that has been checked. */
export function keyPlanOf(where: string): KeyPlan {
  function side(node: ASTNode, keysOf: (value: unknown) => Keys): Side {
    const { run, patterns } = programOfPart(where, { [CLAIMS]: null }, node);
    function evaluate({ message, decode, spec, claims }: Given, usesMaps: boolean): unknown {
      const given = { spec: spec as TapSpec, variables: { [CLAIMS]: claims }, patterns };
      const evaluation = new Evaluation(message as LoggedMessage, decode as () => Decoded, given, usesMaps);
      try {
        return run(evaluation);
      } catch (error) {
        return evaluation.metUnknown || isLacking(error) ? undefined : FAILED;
      }
    }
    return (given) => {
      let value = evaluate(given, false);
      if (value === FAILED) value = evaluate(given, true);
      // Within the whole expression it might not fail: once that has read XML, a value counts as a list of one.
      return value === FAILED ? null : value === undefined ? [] : keysOf(value);
    };
  }
  const truth = (node: ASTNode): Side => side(node, (value) => (value === true ? ONE_KEY : []));
  const value = (node: ASTNode): Side => side(node, (each) => [keyOf(each)]);
  const members = (node: ASTNode): Side => side(node, (all) => bounded(membersOf(all).map(keyOf)));

  function planOf(node: ASTNode): KeyPlan {
    if (!readsMessage(node)) return { ofMessage: always, ofCaller: truth(node) };
    if (!readsClaims(node)) return { ofMessage: truth(node), ofCaller: always };
    if (node.op === '&&' || node.op === '||') {
      const [left, right, join] = [planOf(node.args[0]), planOf(node.args[1]), node.op === '&&' ? both : either];
      return {
        ofMessage: (given) => join(left.ofMessage(given), right.ofMessage(given)),
        ofCaller: (given) => join(left.ofCaller(given), right.ofCaller(given)),
      };
    }
    if (node.op === '==' || node.op === 'in') {
      const [left, right] = node.args;
      const ofRight = node.op === 'in' ? members : value;
      if (!readsClaims(left) && !readsMessage(right)) return { ofMessage: value(left), ofCaller: ofRight(right) };
      if (!readsMessage(left) && !readsClaims(right)) return { ofMessage: ofRight(right), ofCaller: value(left) };
    }
    return { ofMessage: always, ofCaller: always };
  }
  return planOf(treeOf(where));
}
