import { type FieldNode, type GraphQLResolveInfo, Kind, type SelectionSetNode } from 'graphql';
import { mayRead } from '../../access/roles.ts';
import { Budget } from '../../model/budget.ts';
import { Failure } from '../../model/failure.ts';
import { remember } from '../../model/memo.ts';
import type { ViewMessage } from '../items.ts';
import { asTyped, isObject, Misfit, memberOf } from '../payload/fit.ts';
import { keySelection } from '../payload/load.ts';
import { type Field, required, type Slot } from '../payload/types.ts';
import type { Source } from '../source.ts';
import { messageTypeName, type ViewContext } from './builder.ts';
import { limitsOf, messageWithId, readerOf } from './resolve.ts';

type Representation = Record<string, unknown>;

const MAX_REPRESENTATIONS = 1000;
const budgetOf = remember(
  (_context: ViewContext) =>
    new Budget(MAX_REPRESENTATIONS, `A request may have ${MAX_REPRESENTATIONS} representations at most.`),
  new WeakMap(),
);

/** The key's fields of a value, as text; undefined if one is missing or does not fit. `read` takes a field of an object. */
function keyText(
  slot: Slot,
  set: SelectionSetNode | undefined,
  value: unknown,
  read: typeof memberOf,
  isXml: boolean,
): string | undefined {
  const { type } = slot;
  if (set && type.kind === 'object') {
    const parts = set.selections.map((each) => {
      const field = type.fields.find(({ name }) => each.kind === Kind.FIELD && name === each.name.value) as Field;
      return isObject(value)
        ? keyText(field, (each as FieldNode).selectionSet, read(value, field), read, isXml)
        : undefined;
    });
    return parts.includes(undefined) ? undefined : JSON.stringify(parts);
  }
  try {
    return JSON.stringify(asTyped(required(type), value, isXml));
  } catch (error) {
    if (error instanceof Misfit) return undefined;
    throw error;
  }
}

/** In one pass for all of them: the caller's newest message with each one's key, or an error where time ran out. */
async function newestWith(
  key: SelectionSetNode,
  all: Representation[],
  source: Source,
  context: ViewContext,
  info: GraphQLResolveInfo,
): Promise<(ViewMessage | Failure | undefined)[]> {
  const root = required(source.view.type);
  const keys = all.map((given) => keyText(root, key, given, (value, field) => value[field.name], false));
  const wanted = new Set(keys.filter(Boolean));
  const found = new Map<string | undefined, ViewMessage>();
  function take(message: ViewMessage): boolean {
    const text = keyText(root, key, message.decoded.json, memberOf, message.decoded.isXml);
    if (wanted.delete(text)) found.set(text, message);
    return wanted.size === 0;
  }
  const isWhole = wanted.size === 0 || (await readerOf(source, context, info).scan(take, limitsOf(context)));
  const late = isWhole
    ? undefined
    : new Failure('LIMIT_EXCEEDED', `The search for this ${source.view.type.name} ran out of time.`);
  return keys.map((text) => (text ? (found.get(text) ?? late) : undefined));
}

/** What a federation gateway asks for: messages by their ids, and payloads by their keys. */
export async function entitiesFor(
  representations: unknown[],
  context: ViewContext,
  info: GraphQLResolveInfo,
): Promise<Promise<object | null>[]> {
  budgetOf(context).spend(representations.length);
  const all = representations.map((given): Representation => (isObject(given) ? given : {}));
  const found = new Map<Representation, ViewMessage | Failure | undefined>();
  for (const source of context.sources.values()) {
    const { name, type } = source.view;
    for (const { fields, isResolvable } of mayRead(context.principal, name) ? type.keys : []) {
      const open = all.filter((given) => isResolvable && given.__typename === type.name && !found.get(given));
      const answers = await newestWith(keySelection(fields), open, source, context, info);
      for (const [index, given] of open.entries()) found.set(given, answers[index]);
    }
  }
  return all.map(async (given) => {
    const answer = found.get(given);
    if (answer instanceof Failure) throw answer;
    if (answer) return { ...answer.payload(), __typename: given.__typename };
    const message = typeof given.id === 'string' ? await messageWithId(given.id, context, info) : null;
    return message && messageTypeName(message.source.view) === given.__typename ? message : null;
  });
}
