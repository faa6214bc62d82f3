import { avroSchema } from '../../message/decode/avro.ts';
import type { ScalarKind } from './scalars.ts';
import { capitalised, mapOf, type NamedType, type ObjectType, pick, required, type Slot, scalar } from './types.ts';

type Definition = string | Definition[] | Described;

interface Described {
  type: Definition;
  name: string;
  namespace?: string;
  doc?: string;
  logicalType?: string;
  symbols: string[];
  items: Definition;
  values: Definition;
  fields: { name: string; doc?: string; type: Definition; default?: unknown }[];
}

const PRIMITIVES = new Map<unknown, ScalarKind>([
  ['boolean', 'Boolean'],
  ['int', 'Int'],
  ['long', 'BigInt'],
  ['float', 'Float'],
  ['double', 'Float'],
  ['string', 'String'],
  ['bytes', 'String'],
  ['fixed', 'String'],
]);
const UNITS_PER_MS = new Map([
  ['timestamp-millis', 1],
  ['timestamp-micros', 1000],
]);

export function typeFromAvro(text: string, wanted: string | undefined): ObjectType {
  // It refuses what is not a schema, with the line.
  avroSchema({ schema: text });
  const known = new Map<string, NamedType>();

  /** `place` names a map's entries. */
  function slotOf(definition: Definition, space: string, place: string): Slot {
    if (definition === 'null') return { type: scalar('JSON'), isNullable: true };
    if (!Array.isArray(definition)) return required(typeOf(definition, space, place));
    const [only, other] = definition.filter((each) => each !== 'null').map((each) => typeOf(each, space, place));
    return { type: only && !other ? only : scalar('JSON'), isNullable: definition.includes('null') };
  }

  function typeOf(definition: Definition, space: string, place: string): Slot['type'] {
    if (typeof definition === 'string')
      return (
        known.get(`${space}.${definition}`) ?? known.get(definition) ?? scalar(PRIMITIVES.get(definition) ?? 'JSON')
      );
    const {
      type,
      name: given = '',
      namespace = space,
      doc: description,
      logicalType = '',
      ...rest
    } = definition as Described;
    const fullName = given.includes('.') || !namespace ? given : `${namespace}.${given}`;
    const name = fullName.slice(fullName.lastIndexOf('.') + 1);
    const keep = <Made extends NamedType>(made: Made): Made => (given ? known.set(fullName, made) && made : made);
    const unitsPerMs = type === 'long' && UNITS_PER_MS.get(logicalType);
    if (unitsPerMs) return { ...scalar('DateTime'), unitsPerMs };
    if (logicalType === 'decimal' && (type === 'bytes' || type === 'fixed')) return keep(scalar('Decimal'));
    if (type === 'enum') return keep({ kind: 'enum', name, description, values: rest.symbols });
    if (type === 'array') return { kind: 'list', item: slotOf(rest.items, space, place) };
    if (type === 'map') return mapOf(`${place}Entry`, scalar('String'), slotOf(rest.values, space, `${place}Value`));
    if (type === 'fixed') return keep(scalar('String'));
    if (type !== 'record' && type !== 'error') return typeOf(type, space, place);
    if (rest.fields.length === 0) return keep(scalar('JSON'));
    const record = keep<ObjectType>({ kind: 'object', name, description, fields: [], keys: [] });
    record.fields = rest.fields.map((field) => ({
      ...{ name: field.name, description: field.doc, sources: [field.name], fallback: field.default },
      ...slotOf(field.type, fullName.slice(0, -name.length - 1), name + capitalised(field.name)),
    }));
    return record;
  }

  const { type } = slotOf(JSON.parse(text), '', '');
  const records = new Map([...known].filter((entry): entry is [string, ObjectType] => entry[1].kind === 'object'));
  return pick(records, wanted, type.kind === 'object' ? type : undefined);
}
