import { Environment } from '@marcbachmann/cel-js';
import { Evaluation, FIELD_TYPES } from './evaluation.ts';

type Numeric = number | bigint;

const MAX_NODES = 500;
const NUMERAL = /^-?\d{1,400}(\.\d{1,400})?([eE][+-]?\d{1,4})?$/;

export const TYPE_NAMES = ['bool', 'bytes', 'double', 'int', 'list', 'map', 'null_type', 'string', 'type', 'uint'];

const ORDERINGS: Record<string, (a: Numeric, b: Numeric) => boolean> = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};
const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

function numberIn(text: string): Numeric {
  const [numeral, fraction, exponent] = NUMERAL.exec(text) ?? [];
  if (numeral === undefined) throw new Error('The text is not a number.');
  return fraction || exponent ? Number(text) : BigInt(text);
}

function environment(options: ConstructorParameters<typeof Environment>[0]): Environment {
  const cel = new Environment({ homogeneousAggregateLiterals: false, ...options });
  for (const [name, type] of Object.entries(FIELD_TYPES)) cel.registerVariable(name, type);
  // A body's numbers are doubles, and CEL alone would refuse `body.quantity * 2`.
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const pairs = [
      `double ${operator} int`,
      `int ${operator} double`,
      ...(operator === '%' ? ['double % double'] : []),
    ];
    for (const pair of pairs)
      cel.registerOperator(`${pair}: double`, (a: Numeric, b: Numeric) => apply(Number(a), Number(b)));
  }
  // XML, STOMP's headers and the longest numbers of any format are text.
  for (const [operator, holds] of Object.entries(ORDERINGS)) {
    for (const type of ['int', 'double']) {
      cel.registerOperator(`string ${operator} ${type}`, (a: string, b: Numeric) => holds(numberIn(a), b));
      cel.registerOperator(`${type} ${operator} string`, (a: Numeric, b: string) => holds(a, numberIn(b)));
    }
  }
  return cel;
}

/** Checks what a caller wrote. Its names are checked as it is written out again. */
export const AS_WRITTEN = environment({
  unlistedVariablesAreDyn: true,
  limits: { maxAstNodes: MAX_NODES, maxDepth: 50 },
});

// It is written out as the evaluation's own.
AS_WRITTEN.registerFunction('mentions(string): bool', () => false);

// These never run: a field that is compared with null is written out as a test of its presence.
for (const type of ['string', 'int', 'bool', 'google.protobuf.Timestamp'])
  AS_WRITTEN.registerOperator(`${type} == null`, () => false);

export const AS_EVALUATED = environment({ limits: { maxDepth: 4 * MAX_NODES } })
  .registerType('Evaluation', Evaluation)
  .registerVariable('it', 'Evaluation')
  .registerVariable('variables', 'dyn');

for (const signature of [
  'counted(dyn): dyn',
  'sought(dyn): dyn',
  'searched(dyn): dyn',
  'compared(dyn, string): double',
  'spending(int, dyn): dyn',
  'elements(dyn, int): dyn',
  'finds(int, dyn): bool',
  'isIn(dyn, dyn): bool',
  'has(string): bool',
  'mentions(dyn): bool',
]) {
  const method = Evaluation.prototype[signature.split('(')[0] as 'counted'] as (...given: unknown[]) => unknown;
  AS_EVALUATED.registerFunction(`Evaluation.${signature}`, (it: Evaluation, a: unknown, b: unknown) =>
    method.call(it, a, b),
  );
}
