import { builder, describedEnum } from '../../../graphql/builder.ts';
import { ADDRESS_SETTINGS, type AddressSetting, type SettingValues } from '../settings/address-settings.ts';

const SCALARS = { boolean: 'Boolean', int: 'Int', long: 'BigInt', double: 'Float', string: 'String' } as const;

const ENUMS = new Map(
  [...new Set(Object.values(ADDRESS_SETTINGS).flatMap((setting) => setting.enum ?? []))].map((each) => [
    each.name,
    describedEnum(each.name, each.description, each.values),
  ]),
);

/** The compiler cannot follow a type that is chosen at run time, so it is told of one. */
function typeOf(setting: AddressSetting): 'JSON' {
  return (setting.enum ? ENUMS.get(setting.enum.name) : SCALARS[setting.type as keyof typeof SCALARS]) as never;
}

function describe({ description, range, xml, since, droppedIn }: AddressSetting): string {
  return [
    description,
    range && `It must be ${range.expected}.`,
    xml ? `In broker.xml: \`${xml}\`.` : 'broker.xml has no element for it.',
    since && `From Artemis ${since.join('.')}.`,
    droppedIn && `Artemis ${droppedIn.join('.')} and later lack it.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function fieldForEach<Field>(
  field: (options: { type: 'JSON'; description: string }, key: string) => Field,
): Record<string, Field> {
  return Object.fromEntries(
    Object.entries(ADDRESS_SETTINGS).map(([key, setting]) => [
      key,
      field({ type: typeOf(setting), description: describe(setting) }, key),
    ]),
  );
}

export const AddressSettings = builder.objectRef<SettingValues>('AddressSettings').implement({
  description: "Address settings. One that is null is not set; the broker's built-in defaults are not shown.",
  fields: (t) =>
    fieldForEach((options, key) => t.field({ ...options, nullable: true, resolve: (values) => values[key] })),
});

export const AddressSettingsInput = builder.inputRef<Record<string, unknown>>('AddressSettingsInput').implement({
  description: 'Address settings. One that is left out is inherited from wider matches.',
  fields: (t) => fieldForEach((options) => t.field(options)) as never,
});
