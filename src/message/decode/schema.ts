import type { TypeChoice } from '../../model/decoding.ts';
import { Failure, messageOf } from '../../model/failure.ts';
import { invalid } from '../../model/input.ts';
import type { Envelope } from '../../model/message.ts';
import { Undecodable } from './limits.ts';
import type { Codec } from './tree.ts';

/** A Protobuf or Avro schema that has been parsed. */
export interface Schema {
  /** By their full names. */
  types: ReadonlyMap<string, Codec>;
  /** The type that is meant if none is named. */
  main: Codec | undefined;
}

/** RabbitMQ's `type` and the JMS type are a message's `subject`. */
const SUBJECT = /^(?:subject|type|JMSType)$/i;
const NAMES_SHOWN = 20;

/** Where the libraries name no line, they name what is wrong, and that is looked for. */
export function unreadableSchema(field: string, text: string, error: unknown): Failure {
  const problem = messageOf(error);
  const position = /at position (\d+)/.exec(problem)?.[1];
  const name = (/['"]([\w./:-]+)['"]/.exec(problem) ?? /([\w.]+)\W*$/.exec(problem))?.[1]?.split(/\.(?!proto)/).at(-1);
  const code = text.replace(/^\s*\/\/.*|\/\*[^*]*\*\//gm, (comment) => ' '.repeat(comment.length));
  const places = name ? [...code.matchAll(new RegExp(`(?<!\\w)${name.replaceAll('.', '\\.')}(?!\\w)`, 'g'))] : [];
  const at = position ? Number(position) : places.at(/duplicate/.test(problem) ? -1 : 0)?.index;
  const line = /line (\d+)\)/.exec(problem)?.[1] ?? (at === undefined ? at : text.slice(0, at).split('\n').length);
  const cause = problem.replace(/ \(line \d+\)| at position \d+/, '').slice(0, 300);
  return new Failure('INVALID_INPUT', `\`${field}\` cannot be read${line ? ` at line ${line}` : ''}: ${cause}.`, {
    field,
  });
}

/** Also by a last name that only one type has. */
function byAnyName({ types }: Schema): Map<string, Codec | undefined> {
  const short = new Map<string, Codec | undefined>();
  for (const [name, type] of types) {
    const last = name.slice(name.lastIndexOf('.') + 1);
    short.set(last, short.has(last) ? undefined : type);
  }
  return new Map([...short, ...types]);
}

function headerValue({ headers, brokerHeaders, subject }: Envelope, wanted: string): string | undefined {
  const header = [...headers, ...brokerHeaders].find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  return header?.value ?? (SUBJECT.test(wanted) ? subject : undefined);
}

/** Checks that the schema has each type that is named, and gives what picks a message's. */
export function typePicker(field: string, schema: Schema, choice: TypeChoice): (envelope: Envelope) => Codec {
  const { type, typeHeader, types = [] } = choice;
  const named = byAnyName(schema);
  const known = `It has ${[...schema.types.keys()].slice(0, NAMES_SHOWN).join(', ') || 'none'}`;
  // As in the URL of an `Any`.
  const find = (name: string): Codec | undefined => named.get(name.slice(name.lastIndexOf('/') + 1).replace(/^\./, ''));
  function required(name: string, place: string): Codec {
    const found = find(name);
    if (found) return found;
    throw invalid(
      `${field}.${place}`,
      `is ${JSON.stringify(name)}, but the schema has no one type of that name. ${known}`,
    );
  }
  const usual = type === undefined ? (typeHeader ? undefined : schema.main) : required(type, 'type');
  if (!usual && !typeHeader) throw invalid(`${field}.type`, `must name one of the schema's types. ${known}`);
  if (types.length > 0 && !typeHeader) throw invalid(`${field}.types`, 'needs `typeHeader`');
  const byValue = new Map(types.map((each, index) => [each.value, required(each.type, `types.${index}.type`)]));
  if (byValue.size < types.length) throw invalid(`${field}.types`, 'has a `value` twice');

  return (envelope) => {
    const value = typeHeader && headerValue(envelope, typeHeader);
    const codec = value === undefined ? usual : (byValue.get(value) ?? find(value));
    if (codec) return codec;
    const problem =
      value === undefined ? 'is missing' : `is ${JSON.stringify(value)}, which names no type of the tap's schema`;
    throw new Undecodable('NO_SCHEMA', `The header ${JSON.stringify(typeHeader)} ${problem}.`);
  };
}
