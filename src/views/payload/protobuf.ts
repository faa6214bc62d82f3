import protobuf, { type Enum, type Field as ProtoField, type Type } from 'protobufjs';
import { typesOfProto } from '../../message/decode/protobuf-schema.ts';
import type { ScalarKind } from './scalars.ts';
import { capitalised, type Field, mapOf, type NamedType, type ObjectType, pick, required, scalar } from './types.ts';

const SCALARS: [RegExp, ScalarKind][] = [
  [/^(?:string|bytes)$|\.(?:StringValue|BytesValue|Duration|FieldMask)$/, 'String'],
  [/^bool$|\.BoolValue$/, 'Boolean'],
  [/^(?:double|float)$|\.(?:Double|Float)Value$/, 'Float'],
  [/^(?:s?int|sfixed)32$|\.Int32Value$/, 'Int'],
  [/^\w+(?:32|64)$|\.U?Int\d\dValue$/, 'BigInt'],
  [/\.Timestamp$/, 'DateTime'],
];
/** Protobuf's JSON leaves these out. */
const DEFAULTS: Partial<Record<ScalarKind, unknown>> = { String: '', Boolean: false, Float: 0, Int: 0, BigInt: 0 };

const scalarOf = (name: string): ReturnType<typeof scalar> =>
  scalar(SCALARS.find(([each]) => each.test(name))?.[1] ?? 'JSON');
const nameOf = ({ parent, name }: Type | Enum): string =>
  (parent instanceof protobuf.Type ? nameOf(parent) : '') + name;
const isStandard = ({ fullName }: Type | Enum): boolean => fullName.startsWith('.google.protobuf.');

export function typeFromProto(text: string, wanted: string | undefined): ObjectType {
  const known = new Map<Type | Enum, NamedType>();

  function typeOf(source: Type | Enum): NamedType {
    const made = known.get(source);
    if (made) return made;
    if (isStandard(source)) return scalarOf(source.fullName);
    const name = nameOf(source);
    if (source instanceof protobuf.Enum)
      return keep(source, { kind: 'enum', name, values: Object.keys(source.values) });
    if (source.fieldsArray.length === 0) return scalar('JSON');
    const type = keep<ObjectType>(source, { kind: 'object', name, fields: [], keys: [] });
    type.fields = source.fieldsArray
      .filter(({ declaringField }) => !declaringField)
      .map((field) => fieldOf(field, name));
    return type;
  }

  function keep<Made extends NamedType>(source: Type | Enum, type: Made): Made {
    known.set(source, type);
    return type;
  }

  function fieldOf(field: ProtoField, parent: string): Field {
    const { name, resolvedType } = field;
    const type = resolvedType ? typeOf(resolvedType) : scalarOf(field.type);
    const sources = [name, field.options?.json_name ?? protobuf.util.camelCase(name)];
    // A `Value` may be null.
    const item = { type, isNullable: type.name === 'JSON' };
    if (field instanceof protobuf.MapField) {
      const map = mapOf(`${parent}${capitalised(name)}Entry`, scalarOf(field.keyType), item);
      return { name, sources, ...required(map), fallback: {} };
    }
    if (field.repeated) return { name, sources, ...required({ kind: 'list', item }), fallback: [] };
    if (item.isNullable || field.hasPresence || resolvedType instanceof protobuf.Type)
      return { name, sources, type, isNullable: true };
    const fallback = type.kind === 'enum' ? type.values[0] : DEFAULTS[type.name as ScalarKind];
    return { name, sources, ...required(type), fallback };
  }

  const own = typesOfProto(text).filter((type) => !isStandard(type) && type.fieldsArray.length > 0);
  const [first, second] = own.filter(({ parent }) => !(parent instanceof protobuf.Type));
  const byName = new Map(own.map((type) => [type.fullName.slice(1), type]));
  return typeOf(pick(byName, wanted, second ? undefined : first)) as ObjectType;
}
