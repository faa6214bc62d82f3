import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ROW_TYPES, type Row, rowsOf, typeOf } from './draft.ts';

interface TextProps {
  text: string;
  /** Otherwise outer spaces go once the field is left. */
  keepsSpaces?: boolean;
  onText(text: string): void;
  id?: string;
  class?: string;
  placeholder?: string;
  required?: boolean;
  'aria-label'?: string;
}

export function Text({ text, keepsSpaces, onText, ...rest }: TextProps): JSX.Element {
  // An <input> would drop the line breaks of a stored value.
  const [hasLines] = useState(/[\r\n]/.test(text));
  const read = (event: Event): string => (event.currentTarget as HTMLInputElement).value;
  const props = {
    ...rest,
    value: text,
    spellcheck: false,
    onInput: (event: Event) => onText(read(event)),
    onChange: (event: Event) => !keepsSpaces && read(event) !== read(event).trim() && onText(read(event).trim()),
  };
  return hasLines ? <textarea {...props} /> : <input {...props} />;
}

interface RowsProps<Item> {
  noun: string;
  items: Item[];
  blank: Item;
  onChange(items: Item[]): void;
  children(item: Item, set: (item: Item) => void, label: string): ComponentChildren;
}

/** A list that the user adds to and takes from. */
export function Rows<Item>({ noun, items, blank, onChange, children }: RowsProps<Item>): JSX.Element {
  return (
    <>
      {items.map((item, index) => (
        // The length is in the key, so that no row keeps the controls of one that was removed.
        <div key={`${index} of ${items.length}`} class="entry">
          {children(item, (next) => onChange(items.with(index, next)), `${noun} ${index + 1}`)}
          <button
            type="button"
            aria-label={`Remove ${noun} ${index + 1}`}
            onClick={() => onChange(items.toSpliced(index, 1))}
          >
            Remove
          </button>
        </div>
      ))}
      <button type="button" onClick={() => onChange([...items, blank])}>
        Add {noun}
      </button>
    </>
  );
}

interface TableProps {
  noun: string;
  value: unknown;
  onChange(rows: Row[]): void;
}

/** RabbitMQ's arguments, or a policy's definition. */
export function TableRows({ noun, value, onChange }: TableProps): JSX.Element {
  return (
    <Rows<Row>
      noun={noun === 'arguments' ? 'argument' : 'entry'}
      items={rowsOf(value)}
      blank={{ key: '', text: '' }}
      onChange={onChange}
    >
      {(row, set, label) => (
        <div class="typed">
          <Text
            aria-label={`Key of ${label}`}
            placeholder="Key"
            required
            text={row.key}
            onText={(key) => set({ ...row, key })}
          />
          <Text
            aria-label={`Value of ${label}`}
            placeholder="Value"
            keepsSpaces
            text={row.text}
            onText={(text) => set({ ...row, text })}
          />
          <select
            aria-label={`Type of ${label}`}
            value={typeOf(row)}
            onInput={(event) => set({ ...row, type: event.currentTarget.value as Row['type'] })}
          >
            {ROW_TYPES.map((type) => (
              <option key={type}>{type}</option>
            ))}
          </select>
        </div>
      )}
    </Rows>
  );
}
