import {
  type ASTNode,
  type ConstDirectiveNode,
  type DocumentNode,
  type FieldDefinitionNode,
  GraphQLError,
  Kind,
  type NamedTypeNode,
  parse,
  type TypeNode,
  valueFromASTUntyped,
} from 'graphql';
import { kindOfScalar } from './scalars.ts';
import { type Field, type NamedType, type ObjectType, pick, SchemaError, type Slot } from './types.ts';

const refusal = ({ loc }: ASTNode, problem: string): SchemaError => new SchemaError(problem, loc?.startToken.line);

export function parseGraphql(text: string): DocumentNode {
  try {
    return parse(text);
  } catch (error) {
    throw error instanceof GraphQLError ? new SchemaError(error.message, error.locations?.[0]?.line) : error;
  }
}

function argumentsOf(directives: readonly ConstDirectiveNode[] | undefined, wanted: string): Record<string, unknown>[] {
  return (directives ?? [])
    .filter(({ name }) => name.value === wanted)
    .map((each) =>
      Object.fromEntries(each.arguments?.map(({ name, value }) => [name.value, valueFromASTUntyped(value)]) ?? []),
    );
}

/** Only what the type leads to is looked at, so the file may be a service's whole schema. */
export function typeFromSdl(text: string, wanted: string | undefined): ObjectType {
  const { definitions } = parseGraphql(text);
  const known = new Map<string, NamedType>();

  function slotOf(node: TypeNode, isNullable = true): Slot {
    if (node.kind === Kind.NON_NULL_TYPE) return slotOf(node.type, false);
    return {
      type: node.kind === Kind.LIST_TYPE ? { kind: 'list', item: slotOf(node.type) } : typeOf(node),
      isNullable,
    };
  }

  function fieldOf(node: FieldDefinitionNode, index: number, all: FieldDefinitionNode[]): Field {
    const name = node.name.value;
    if (node.arguments?.length) throw refusal(node, `${name} has arguments, which a message cannot answer`);
    if (all.findIndex((each) => each.name.value === name) < index) throw refusal(node, `${name} is defined twice`);
    const [{ name: source } = { name }] = argumentsOf(node.directives, 'from');
    if (typeof source !== 'string') throw refusal(node, '@from needs a name, as in @from(name: "order-id")');
    return { name, description: node.description?.value, sources: [source], ...slotOf(node.type) };
  }

  function typeOf(use: Pick<NamedTypeNode, 'name'>): NamedType {
    const name = use.name.value;
    const made = known.get(name);
    if (made) return made;
    const parts = definitions.filter(
      (each) => /Type(?:Definition|Extension)$/.test(each.kind) && 'name' in each && each.name?.value === name,
    );
    const [first, twice] = parts.filter(({ kind }) => kind.endsWith('Definition'));
    if (twice) throw refusal(twice, `${name} is defined twice`);
    const { kind } = first ?? parts[0] ?? {};
    const description = first && 'description' in first ? first.description?.value : undefined;
    const keep = <Type extends NamedType>(type: Type): Type => known.set(name, type) && type;

    if (kind?.startsWith('Object')) {
      const keys = parts
        .flatMap((each) => argumentsOf((each as { directives?: ConstDirectiveNode[] }).directives, 'key'))
        .map(({ fields, resolvable }) => ({ fields: String(fields ?? ''), isResolvable: resolvable !== false }));
      // Before its fields, which may lead back to it.
      const type = keep<ObjectType>({ kind: 'object', name, description, fields: [], keys });
      type.fields = parts.flatMap((each) => (each as { fields?: FieldDefinitionNode[] }).fields ?? []).map(fieldOf);
      if (type.fields.length === 0) throw refusal(parts[0] as ASTNode, `${name} has no fields`);
      return type;
    }
    if (kind?.startsWith('Enum')) {
      const values = parts
        .flatMap((each) => ('values' in each ? (each.values ?? []) : []))
        .map((each) => each.name.value);
      return keep({ kind: 'enum', name, description, values });
    }
    const readAs = kindOfScalar(name) ?? (kind && 'Other');
    if (!readAs) throw refusal(use.name, `the type ${name} is not defined`);
    if (kind && !kind.startsWith('Scalar'))
      throw refusal(use.name, `${name} is an interface, a union or an input. A payload has objects, enums and scalars`);
    return keep({ kind: 'scalar', name, readAs });
  }

  const objects = definitions.filter(
    (each) => each.kind === Kind.OBJECT_TYPE_DEFINITION || each.kind === Kind.OBJECT_TYPE_EXTENSION,
  );
  const byName = new Map(objects.map((each) => [each.name.value, each]));
  return typeOf(pick(byName, wanted, byName.size === 1 ? objects[0] : undefined)) as ObjectType;
}
