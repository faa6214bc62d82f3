import { type Command, InvalidArgumentError } from 'commander';
import { isJson, parseJson } from '../message/decode/json.ts';

type Pair = [key: string, value: string];

export interface FilterOptions {
  where?: string;
  var?: Pair[];
  varJson?: [string, unknown][];
  contains?: string;
  header?: Pair[];
  jsonPath?: Pair[];
  correlationId?: string;
  messageId?: string;
}

export function filterOf(options: FilterOptions): object | undefined {
  const { where, contains, header, jsonPath, correlationId, messageId } = options;
  const variables = [...(options.var ?? []), ...(options.varJson ?? [])];
  const filter = {
    where,
    variables: variables.length > 0 ? Object.fromEntries(variables) : undefined,
    bodyContains: contains,
    headers: header?.map(([name, equals]) => ({ name, equals })),
    json: jsonPath?.map(([path, equals]) => ({ path, equals })),
    correlationId,
    messageId,
  };
  return Object.values(filter).some((part) => part !== undefined) ? filter : undefined;
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Expected a whole number from 1 up.');
  return Number(text);
}

export function addPair(text: string, earlier: Pair[] = []): Pair[] {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Expected a name, an equals sign and a value.');
  return [...earlier, [text.slice(0, at), text.slice(at + 1)]];
}

function addJsonPair(text: string, earlier: [string, unknown][] = []): [string, unknown][] {
  const [[name, value]] = addPair(text) as [Pair];
  if (!isJson(value)) throw new InvalidArgumentError('Expected JSON after the equals sign, such as 100 or ["EU"].');
  return [...earlier, [name, parseJson(value)]];
}

export function parseRate(text: string): number {
  if (!/^\d{1,9}(?:\.\d+)?$/.test(text) || Number(text) === 0)
    throw new InvalidArgumentError('Expected a number above 0.');
  return Number(text);
}

export function withFilterOptions(command: Command): Command {
  return command
    .option('--where <expression>', "only messages for which this CEL expression holds, as in 'body.total > 100'")
    .option('--var <name=text>', 'a variable of --where that is text; may be repeated', addPair)
    .option(
      '--var-json <name=json>',
      'a variable of --where that is a number, a list or other JSON; may be repeated',
      addJsonPair,
    )
    .option('--contains <text>', 'only messages with this text in the body')
    .option('--header <name=value>', 'only messages with this header; may be repeated', addPair)
    .option('--json-path <path=value>', 'only bodies with this value, as in order.id=4471; may be repeated', addPair)
    .option('--correlation-id <id>', 'only messages with this correlation id')
    .option('--message-id <id>', 'only messages with this message id');
}
