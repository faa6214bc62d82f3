import type { BodyFormat, Compression, DecodingInput, InstallTapInput } from '../generated/graphql.ts';
import { plural } from '../ui/format.ts';
import type { TapRecord } from './record.tsx';
import {
  amountOf,
  BYTES,
  COUNT,
  listOf,
  MILLISECONDS,
  millisecondsOf,
  spellAmount,
  spellList,
  type Units,
} from './spelling.ts';

// A tap's settings as the text of a form, and back.

export const LABELS = {
  maskHeaders: 'Headers to mask',
  maskPaths: 'Body paths to mask',
  dropBodies: 'Store no bodies',
  compression: 'Compression',
  charset: 'Charset',
  format: 'Format',
  schema: 'Schema',
  confluentPrefix: "Bodies start with Confluent's five bytes",
  type: 'Message type',
  typeHeader: 'Header with the type',
  types: 'Types for its other values',
  idHeaders: 'Headers that are ids',
  idPaths: 'Body paths that are ids',
  'retention.maxMessages': 'Messages to keep',
  'retention.maxBytes': 'Size to keep',
  'retention.maxAge': 'Age to keep',
  'buffer.maxMessages': 'Messages to buffer',
  'buffer.maxBytes': 'Size to buffer',
  'buffer.maxAge': 'Age to buffer',
  filter: 'Filter on the broker',
  bindingKeys: 'Binding keys',
  removeAt: 'Remove the tap at',
} as const;

export type Field = keyof typeof LABELS;
/** A box that is ticked has the text `yes`. */
export type Draft = Record<Field, string>;
export type Edits = Partial<Draft>;

const LIMITS = [
  ['maxMessages', COUNT, '10,000'],
  ['maxBytes', BYTES, '64 MiB'],
  ['maxAge', MILLISECONDS, '90 min, 12 h or 7 d'],
] as const;
const BOUNDS = (['retention', 'buffer'] as const).flatMap((bound) =>
  LIMITS.map(([limit, units, example]) => ({ bound, limit, units, example, field: `${bound}.${limit}` as const })),
);
const LISTS: Field[] = ['maskHeaders', 'maskPaths', 'types', 'idHeaders', 'idPaths', 'bindingKeys'];
const DECODING: Field[] = [
  'compression',
  'charset',
  'format',
  'schema',
  'confluentPrefix',
  'type',
  'typeHeader',
  'types',
];

/** The generated input types also take one item for a list. */
const listed = <Item>(items: Item | Item[] | null | undefined): Item[] => [items ?? []].flat() as Item[];
const given = (text: string): string | undefined => text.trim() || undefined;

export function draftOf({ mask, decode, ids, source, removeAt }: InstallTapInput, spec: TapRecord['spec']): Draft {
  const { protobuf, avro } = decode ?? {};
  const choice = protobuf ?? avro;
  const bounds = BOUNDS.map(({ bound, limit, units, field }) => {
    const amount = limit === 'maxAge' ? millisecondsOf(spec[bound].maxAge) : Number(spec[bound][limit]);
    return [field, spellAmount(amount, units)];
  });
  return {
    maskHeaders: spellList(listed(mask?.headers)),
    maskPaths: spellList(listed(mask?.jsonPaths)),
    dropBodies: mask?.dropBodies ? 'yes' : '',
    compression: decode?.compression ?? '',
    charset: decode?.charset ?? '',
    format: decode?.format ?? (avro ? 'AVRO' : protobuf?.descriptorSet ? 'DESCRIPTOR_SET' : protobuf ? 'PROTO' : ''),
    schema: avro?.schema ?? protobuf?.descriptorSet ?? protobuf?.proto ?? '',
    confluentPrefix: avro?.confluentPrefix ? 'yes' : '',
    type: choice?.type ?? '',
    typeHeader: choice?.typeHeader ?? '',
    types: spellList(listed(choice?.types).map(({ value, type }) => `${value}=${type}`)),
    idHeaders: spellList(listed(ids?.headers)),
    idPaths: spellList(listed(ids?.jsonPaths)),
    filter: source.artemis?.filter ?? '',
    bindingKeys: spellList(listed(source.rabbitmq?.bindingKeys), ', '),
    removeAt: removeAt ?? '',
    ...Object.fromEntries(bounds),
  };
}

function decodingOf(draft: Draft): DecodingInput {
  const { format, schema } = draft;
  const plain = { compression: given(draft.compression) as Compression | undefined, charset: given(draft.charset) };
  const types = listOf(draft.types).map((entry) => {
    const [, value = entry, type = ''] = /^(.*?) ?= ?([^=]*)$/s.exec(entry) ?? [];
    return { value, type };
  });
  const choice = { type: given(draft.type), typeHeader: given(draft.typeHeader), ...(types[0] && { types }) };
  if (format === 'PROTO') return { ...plain, protobuf: { proto: schema, ...choice } };
  if (format === 'DESCRIPTOR_SET')
    return { ...plain, protobuf: { descriptorSet: schema.replace(/\s/g, ''), ...choice } };
  if (format === 'AVRO') return { ...plain, avro: { schema, confluentPrefix: !!draft.confluentPrefix, ...choice } };
  return { ...plain, format: given(format) as BodyFormat | undefined };
}

/** Only the parts that were edited are made anew, so the rest stays exactly as it is. */
export function edited(present: InstallTapInput, draft: Draft, changed: readonly Field[]): InstallTapInput {
  const has = (...fields: Field[]): boolean => fields.some((field) => changed.includes(field));
  const { artemis, rabbitmq } = present.source;
  const input = { ...present };
  if (has('maskHeaders', 'maskPaths', 'dropBodies')) {
    input.mask = {
      headers: listOf(draft.maskHeaders),
      jsonPaths: listOf(draft.maskPaths),
      dropBodies: !!draft.dropBodies,
    };
  }
  if (has(...DECODING)) input.decode = decodingOf(draft);
  if (has('idHeaders', 'idPaths')) input.ids = { headers: listOf(draft.idHeaders), jsonPaths: listOf(draft.idPaths) };
  if (artemis && has('filter')) input.source = { artemis: { ...artemis, filter: given(draft.filter) } };
  if (rabbitmq && has('bindingKeys'))
    input.source = { rabbitmq: { ...rabbitmq, bindingKeys: listOf(draft.bindingKeys) } };
  if (has('removeAt')) input.removeAt = given(draft.removeAt);
  for (const { bound, limit, units, field } of BOUNDS.filter((each) => has(each.field))) {
    const amount = amountOf(draft[field], units);
    input[bound] = { ...input[bound], [limit]: limit === 'maxAge' ? `${amount}ms` : amount };
  }
  return input;
}

/** A sentence for each bound that is no amount. */
export function unreadBounds(draft: Draft): string[] {
  return BOUNDS.filter(({ field, units }) => amountOf(draft[field], units) === undefined).map(
    ({ field, example }) => `${LABELS[field]} must be written like ${example}.`,
  );
}

/** A bound as it was understood, which may not be as it was meant. Undefined for any other field. */
export function boundInWords(field: Field, text: string): string | undefined {
  const units = BOUNDS.find((each) => each.field === field)?.units;
  const amount = units && amountOf(text, units);
  if (!units || amount === undefined) return;
  return units === COUNT ? plural(amount, 'message') : spellAmount(amount, units, { inWords: true });
}

/** Whether a saved tap has these edits, in the gateway's spelling of them. */
export function holdsEdits(saved: Draft, edits: Edits): boolean {
  const meaning = (field: Field, text: string): string =>
    LISTS.includes(field)
      ? spellList(listOf(field.endsWith('Headers') ? text.toLowerCase() : text).sort())
      : (boundInWords(field, text) ?? text.trim());
  return (Object.entries(edits) as [Field, string][]).every(
    ([field, text]) => meaning(field, text) === meaning(field, saved[field]),
  );
}

export function lowersRetention(present: Draft, draft: Draft): boolean {
  const amount = (text: string, units: Units): number => amountOf(text, units) ?? Number.POSITIVE_INFINITY;
  return BOUNDS.some(
    ({ bound, field, units }) => bound === 'retention' && amount(draft[field], units) < amount(present[field], units),
  );
}
