import type { ComponentChildren, JSX } from 'preact';
import { CheckField, MomentField, type Option, SelectField, TextField } from '../ui/labelled.tsx';
import { type Draft, type Field, LABELS } from './draft.ts';

const UNDECLARED: Option = ['', 'As each message declares'];
const COMPRESSIONS: Option[] = [
  UNDECLARED,
  ['GZIP', 'gzip'],
  ['DEFLATE', 'deflate'],
  ['BROTLI', 'Brotli'],
  ['ZSTD', 'zstd'],
];
export const FORMATS: Option[] = [
  UNDECLARED,
  ['JSON', 'JSON'],
  ['XML', 'XML'],
  ['CBOR', 'CBOR'],
  ['MESSAGEPACK', 'MessagePack'],
  ['PROTO', 'Protobuf, by a .proto'],
  ['DESCRIPTOR_SET', 'Protobuf, by a descriptor set'],
  ['AVRO', 'Avro'],
];
const SCHEMAS: Partial<Record<string, string>> = {
  PROTO: 'The text of a .proto file that imports only well-known types',
  DESCRIPTOR_SET: 'The base64 of protoc --include_imports --descriptor_set_out',
  AVRO: "The writer's schema, as JSON",
};

interface Props {
  draft: Draft;
  isRabbit: boolean;
  isDisabled: boolean;
  onEdit(field: Field, text: string): void;
}

export function SettingsFields({ draft, isRabbit, isDisabled, onEdit }: Props): JSX.Element {
  const of = (field: Field) => ({
    label: LABELS[field],
    value: draft[field],
    onInput: (text: string) => onEdit(field, text),
  });
  const box = (field: Field): JSX.Element => (
    <CheckField label={LABELS[field]} value={!!draft[field]} onInput={(isOn) => onEdit(field, isOn ? 'yes' : '')} />
  );
  const group = (title: string, hint: string, fields: ComponentChildren): JSX.Element => (
    <fieldset class="card" disabled={isDisabled}>
      <legend>{title}</legend>
      <p class="muted">{hint}</p>
      <div class="fields">{fields}</div>
    </fieldset>
  );
  const bounds = (bound: 'retention' | 'buffer'): JSX.Element[] =>
    (['maxMessages', 'maxBytes', 'maxAge'] as const).map((limit) => (
      <TextField key={limit} {...of(`${bound}.${limit}`)} />
    ));

  return (
    <>
      {group(
        'Mask',
        'Keeps values out of the store from now on. Give one name or path on each line.',
        <>
          <TextField {...of('maskHeaders')} rows={3} placeholder="Such as authorization" />
          <TextField {...of('maskPaths')} rows={3} placeholder="Such as card.number" />
          <div class="whole">{box('dropBodies')}</div>
        </>,
      )}
      {group(
        'Decoding',
        'For bodies that do not declare what they are. It applies to stored messages too.',
        <>
          <SelectField {...of('format')} options={FORMATS} />
          <SelectField {...of('compression')} options={COMPRESSIONS} />
          <TextField {...of('charset')} placeholder="UTF-8" />
          {SCHEMAS[draft.format] && (
            <>
              <div class="whole">
                <TextField {...of('schema')} rows={8} placeholder={SCHEMAS[draft.format]} />
                {draft.format === 'AVRO' && box('confluentPrefix')}
              </div>
              <TextField {...of('type')} placeholder="Such as shop.Order" />
              <TextField {...of('typeHeader')} placeholder="Optional" />
              {(draft.typeHeader || draft.types) && (
                <div class="whole">
                  <TextField {...of('types')} rows={3} placeholder="Such as order.placed=shop.Order" />
                </div>
              )}
            </>
          )}
        </>,
      )}
      {group(
        'Ids',
        'What a trace finds a message by, beside its message id and correlation id.',
        <>
          <TextField {...of('idHeaders')} rows={2} placeholder="Such as orderId" />
          <TextField {...of('idPaths')} rows={2} placeholder="Such as order.id" />
        </>,
      )}
      {group(
        'Retention',
        'What the store holds. At the first limit, the oldest messages are deleted.',
        bounds('retention'),
      )}
      {group('Buffer', 'What the broker holds while Tapline is slow or away.', bounds('buffer'))}
      {group(
        'Capture',
        'Which messages are copied, and until when.',
        <>
          {isRabbit ? (
            <TextField {...of('bindingKeys')} placeholder="Follow production's" />
          ) : (
            <TextField {...of('filter')} placeholder="Such as region = 'EU'" />
          )}
          <MomentField {...of('removeAt')} />
        </>,
      )}
    </>
  );
}
