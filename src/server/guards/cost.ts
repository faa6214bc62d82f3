import {
  type DocumentNode,
  type FieldNode,
  type GraphQLNamedType,
  type GraphQLSchema,
  getNamedType,
  getNullableType,
  isInterfaceType,
  isListType,
  isObjectType,
  Kind,
  type OperationDefinitionNode,
  type SelectionNode,
  type SelectionSetNode,
  type ValueNode,
} from 'graphql';
import { MAX_RETURNED } from '../../graphql/budgets.ts';

/** The size of a page that has neither `first` nor `last`. */
export const UNSTATED_PAGE_SIZE = 100;
const SIZE_ARGUMENTS = ['first', 'last'];

/** Of a selection. On a page, what lies in its lists comes once for each item. */
interface Cost {
  once: number;
  inLists: number;
}

const FREE: Cost = { once: 0, inLists: 0 };

/**
 * How many objects a valid operation returns if every page is full. A list without pages counts as one object, and
 * every fragment as if it applied. For a subscription this is the cost of one event.
 */
export function estimateCost(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
  variables: Record<string, unknown>,
): number {
  const count = (isMeteredSingle: boolean): number =>
    countObjects(schema, document, operation, variables, isMeteredSingle);
  // However metered pages nest, the request's budget stops them at so many items in all.
  return Math.min(count(false), MAX_RETURNED * count(true));
}

function countObjects(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
  variables: Record<string, unknown>,
  isMeteredSingle: boolean,
): number {
  // Fragments that each spread the next one twice would otherwise take exponential time.
  const known = new Map<SelectionSetNode, Cost>();
  const fragments = new Map(
    document.definitions.flatMap((each) => (each.kind === Kind.FRAGMENT_DEFINITION ? [[each.name.value, each]] : [])),
  );

  function numberOf(value: ValueNode | undefined): unknown {
    if (value?.kind === Kind.INT) return Number(value.value);
    if (value?.kind !== Kind.VARIABLE) return undefined;
    const { value: name } = value.name;
    if (Object.hasOwn(variables, name)) return variables[name];
    return numberOf(operation.variableDefinitions?.find(({ variable }) => variable.name.value === name)?.defaultValue);
  }

  function pageSizeOf(node: FieldNode): number {
    const sizes = (node.arguments ?? [])
      .filter(({ name }) => SIZE_ARGUMENTS.includes(name.value))
      .map(({ value }) => numberOf(value))
      .filter((size) => typeof size === 'number');
    return sizes.length > 0 ? Math.max(0, ...sizes) : UNSTATED_PAGE_SIZE;
  }

  function ofField(node: FieldNode, parent: GraphQLNamedType | null | undefined): Cost {
    // Introspection is not among a type's fields, and validation bounds its depth.
    const field = isObjectType(parent) || isInterfaceType(parent) ? parent.getFields()[node.name.value] : undefined;
    if (!field || !node.selectionSet) return FREE;
    const { once, inLists } = ofSet(node.selectionSet, getNamedType(field.type));
    const isPaged = field.args.some(({ name }) => SIZE_ARGUMENTS.includes(name));
    const size = isPaged && !(isMeteredSingle && field.extensions.isMetered) ? pageSizeOf(node) : 1;
    return isListType(getNullableType(field.type))
      ? { once: 0, inLists: times(size, 1 + once + inLists) }
      : { once: 1 + once + times(size, inLists), inLists: 0 };
  }

  function ofSelection(selection: SelectionNode, parent: GraphQLNamedType | null | undefined): Cost {
    if (selection.kind === Kind.FIELD) return ofField(selection, parent);
    const fragment = selection.kind === Kind.INLINE_FRAGMENT ? selection : fragments.get(selection.name.value);
    if (!fragment) return FREE;
    const { selectionSet, typeCondition } = fragment;
    return ofSet(selectionSet, typeCondition ? schema.getType(typeCondition.name.value) : parent);
  }

  function ofSet(set: SelectionSetNode, parent: GraphQLNamedType | null | undefined): Cost {
    const cost =
      known.get(set) ??
      set.selections
        .map((selection) => ofSelection(selection, parent))
        .reduce((sum, each) => ({ once: sum.once + each.once, inLists: sum.inLists + each.inLists }), FREE);
    known.set(set, cost);
    return cost;
  }

  const { once, inLists } = ofSet(operation.selectionSet, schema.getRootType(operation.operation));
  return once + inLists;
}

/** Zero times Infinity would be NaN, which is past no limit. */
function times(size: number, cost: number): number {
  return size * cost || 0;
}
