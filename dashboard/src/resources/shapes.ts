import { graphql } from '../generated/gql.ts';
import type { InputTypesQuery } from '../generated/graphql.ts';
import type { Field, Shape } from './draft.ts';
import type { InstallMutation } from './kinds.ts';

export const InputTypes = graphql(`
  query InputTypes {
    __schema {
      types {
        name
        enumValues { name }
        inputFields {
          name description
          type { kind name ofType { kind name ofType { kind name ofType { kind name } } } }
        }
      }
    }
  }
`);

interface TypeReference {
  kind: string;
  name?: string | null;
  ofType?: TypeReference | null;
}

/** Without what only a writer of GraphQL needs: the vendor of a queue's field, and advice on syntax. */
function hintOf(description: string): string {
  return description
    .replace(/^(?:Artemis|RabbitMQ): (.)/, (_, first: string) => first.toUpperCase())
    .replace(' Keys with a dash need a variable.', '');
}

/** The fields of a mutation's input, as the gateway describes them. */
export function fieldsOf({ __schema: { types } }: InputTypesQuery, mutation: InstallMutation): Field[] {
  function shapeOf({ kind, name, ofType }: TypeReference): Shape {
    if (ofType) return kind === 'LIST' ? { kind: 'list', of: shapeOf(ofType) } : shapeOf(ofType);
    const { enumValues, inputFields } = types.find((type) => type.name === name) ?? {};
    if (enumValues) return { kind: 'enum', values: enumValues.map((value) => value.name) };
    if (!inputFields) return { kind: 'scalar', name: name ?? '' };
    const fields = inputFields.map((field) => ({
      name: field.name,
      description: hintOf(field.description ?? ''),
      isRequired: field.type.kind === 'NON_NULL',
      shape: shapeOf(field.type),
    }));
    return { kind: 'object', fields };
  }
  const shape = shapeOf({ kind: 'INPUT_OBJECT', name: `I${mutation.slice(1)}Input` });
  return shape.kind === 'object' ? shape.fields : [];
}
