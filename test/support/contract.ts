import { readFileSync } from 'node:fs';
import { parse, print, separateOperations } from 'graphql';

const source = readFileSync(new URL('../contract/operations.graphql', import.meta.url), 'utf8');

/** The contract's operations by name, each with its fragments. */
export const CONTRACT = Object.fromEntries(
  Object.entries(separateOperations(parse(source))).map(([name, document]) => [name, print(document)]),
);
