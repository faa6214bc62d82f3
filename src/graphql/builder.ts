import SchemaBuilder, { type InputType } from '@pothos/core';
import RelayPlugin from '@pothos/plugin-relay';
import { fromOpaque, toOpaque } from '../model/cursor.ts';
import type { Context } from './context.ts';

export const builder = new SchemaBuilder<{
  Context: Context;
  DefaultFieldNullability: false;
  DefaultEdgesNullability: false;
  DefaultNodeNullability: false;
  Scalars: {
    BigInt: { Input: bigint; Output: bigint | number };
    DateTime: { Input: Date; Output: Date | number };
    /** In milliseconds. */
    Duration: { Input: number; Output: number };
    JSON: { Input: unknown; Output: unknown };
  };
}>({
  defaultFieldNullability: false,
  plugins: [RelayPlugin],
  relay: {
    nodeQueryOptions: false,
    nodesQueryOptions: false,
    nodesOnConnection: { description: 'The items.' },
    edgesFieldOptions: { description: 'The items with their cursors.', nullable: false },
    nodeFieldOptions: { description: 'The item.', nullable: false },
    cursorFieldOptions: { description: 'Pass it as `after` to go on from here.' },
    pageInfoFieldOptions: { description: 'How to go on.' },
    pageInfoTypeOptions: { description: 'Where a page lies in its list.' },
    hasNextPageFieldOptions: { description: 'Whether more follow `endCursor`.' },
    hasPreviousPageFieldOptions: { description: 'Whether more may precede the page.' },
    startCursorFieldOptions: {
      description: "The first item's cursor; or where a search with `last` stopped, to be passed as `before`.",
    },
    endCursorFieldOptions: { description: 'Pass it as `after` for the next page.' },
  },
});

export type Types = typeof builder.$inferSchemaTypes;
export type InputFields = PothosSchemaTypes.InputFieldBuilder<Types, 'InputObject'>;

builder.queryType({ description: 'Reads brokers and what Tapline owns on them.' });
builder.mutationType({ description: 'Changes. Each returns its own success type or a `Failure`.' });
builder.subscriptionType({ description: 'Streams, over graphql-ws or server-sent events.' });

function enumValues(
  descriptions: Readonly<Record<string, string>>,
): Record<string, { value: string; description: string }> {
  const values = Object.entries(descriptions).map(([value, text]) => [value, { value, description: text }]);
  return Object.fromEntries(values);
}

/** An enum from a table of its values and their descriptions. */
export function describedEnum<Value extends string>(
  name: string,
  description: string,
  descriptions: Readonly<Record<Value, string>>,
): PothosSchemaTypes.EnumRef<Types, Value, Value> {
  return builder.enumType(name, { description, values: enumValues(descriptions) }) as never;
}

/** Opaque, and unique across types, brokers and vhosts. */
export function entityId(type: string, ...keys: string[]): string {
  return toOpaque(JSON.stringify([type, ...keys]));
}

/** The type and the keys of an `entityId`; none for any other text. */
export function entityParts(id: string): string[] {
  try {
    return (JSON.parse(fromOpaque(id) ?? '') as unknown[]).map(String);
  } catch {
    return [];
  }
}

/** A `oneOf` input with a field for each vendor. `add` must be called before the schema is built. */
export function vendorInput<Shape extends object = Record<string, unknown>>(name: string, description: string) {
  const vendors = new Map<string, VendorField>();
  const type = builder.inputRef<Shape, false>(name).implement({
    description,
    isOneOf: true,
    fields: (t) =>
      Object.fromEntries(
        [...vendors].map(([key, { recorded, ...field }]) => [key, t.field({ ...field, extensions: { recorded } })]),
      ) as never,
  });
  return { type, add: (key: string, field: VendorField): void => void vendors.set(key, field) };
}

interface VendorField {
  type: InputType<Types>;
  description: string;
  /** Those of its inputs whose values go on the audit trail. */
  recorded: readonly string[];
}

/** An enum whose values depend on the vendors, and so are read only when the schema is built. */
export function vendorEnum<Value extends string>(
  name: string,
  description: string,
  descriptions: () => Readonly<Record<string, string>>,
): PothosSchemaTypes.EnumRef<Types, Value, Value> {
  const ref = describedEnum<Value>(name, description, {} as never);
  builder.configStore.onPrepare(() =>
    ref.updateConfig((config) => ({ ...config, values: enumValues(descriptions()) })),
  );
  return ref;
}
