import type { ComponentChildren, JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import { words } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { type Field, type Input, labelOf, type Shape } from './draft.ts';
import { Rows, TableRows, Text } from './rows.tsx';

/** Of an object with more fields than this, only those that are set are shown. */
const MOST_FIELDS = 12;

interface Props<Value = unknown> {
  field: Field;
  value: Value;
  onChange(value: unknown): void;
}

/** What a value starts as once it has to be there. */
export function blankOf(shape: Shape): unknown {
  if (shape.kind === 'list') return [blankOf(shape.of)].filter((item) => item !== null);
  if (shape.kind === 'enum' || (shape.kind === 'scalar' && shape.name === 'Boolean')) return null;
  if (shape.kind === 'scalar') return shape.name === 'JSON' ? [{ key: '', text: '' }] : '';
  const required = shape.fields.filter(({ isRequired }) => isRequired);
  return Object.fromEntries(required.map((field) => [field.name, blankOf(field.shape)]));
}

/** One control for each field, each of which changes only its own key. */
export function Controls({ fields, value, onChange }: Omit<Props<Input>, 'field'> & { fields: Field[] }): JSX.Element {
  return (
    <>
      {fields.map((field) => (
        <Control
          key={field.name}
          field={field}
          value={value[field.name]}
          onChange={(next) => onChange({ ...value, [field.name]: next })}
        />
      ))}
    </>
  );
}

function Control({ field, value, onChange }: Props): JSX.Element {
  const { shape, name, isRequired } = field;
  if (shape.kind === 'enum' || (shape.kind === 'scalar' && shape.name !== 'JSON'))
    return <Single field={field} value={value} onChange={onChange} />;
  const noun = labelOf(name).toLowerCase();
  let content: ComponentChildren;
  if (shape.kind === 'scalar') content = <TableRows noun={noun} value={value} onChange={onChange} />;
  else if (shape.kind === 'list')
    content = <List field={{ ...field, shape: shape.of }} value={(value ?? []) as unknown[]} onChange={onChange} />;
  else if (shape.fields.length > MOST_FIELDS)
    content = <Sparse fields={shape.fields} value={(value ?? {}) as Input} onChange={onChange} />;
  else
    content = (
      <>
        {value != null && <Controls fields={shape.fields} value={value as Input} onChange={onChange} />}
        {!isRequired && (
          <button type="button" onClick={() => onChange(value ? undefined : blankOf(shape))}>
            {value ? 'Remove' : 'Add'} {noun}
          </button>
        )}
      </>
    );
  return (
    <fieldset class="stack group">
      <legend>{labelOf(name)}</legend>
      <small class="muted">
        <Prose text={field.description} />
      </small>
      {content}
    </fieldset>
  );
}

function Single({ field, value, onChange, label = labelOf(field.name) }: Props & { label?: string }): JSX.Element {
  const { shape, description, isRequired, name } = field;
  const id = useId();
  const choices: [unknown, string][] | false =
    shape.kind === 'enum'
      ? shape.values.map((each) => [each, words(each)])
      : shape.kind === 'scalar' &&
        shape.name === 'Boolean' && [
          [true, 'true'],
          [false, 'false'],
        ];
  const common = { id, 'aria-describedby': description ? `${id}-hint` : undefined };
  return (
    <div class="control">
      <label for={id}>{label}</label>
      {choices ? (
        <select
          {...common}
          required={isRequired}
          value={String(value ?? '')}
          onInput={({ currentTarget }) => onChange(choices.find(([each]) => String(each) === currentTarget.value)?.[0])}
        >
          <option value="">{isRequired ? 'Choose…' : 'default'}</option>
          {choices.map(([each, text]) => (
            <option key={text} value={String(each)}>
              {text}
            </option>
          ))}
        </select>
      ) : (
        <Text
          {...common}
          placeholder={isRequired ? undefined : 'Optional'}
          text={String(value ?? '')}
          keepsSpaces={name === 'pattern' || name === 'value'}
          onText={(text) => onChange(text || (isRequired ? '' : undefined))}
        />
      )}
      {description && (
        <small id={`${id}-hint`} class="muted">
          <Prose text={description} />
        </small>
      )}
    </div>
  );
}

/** `field` has the shape of one item. */
function List({ field, value, onChange }: Props<unknown[]>): JSX.Element {
  const { shape } = field;
  const noun = labelOf(field.name).toLowerCase().replace(/ies$/, 'y').replace(/s$/, '');
  if (shape.kind === 'enum') {
    const toggle = (each: string): void => {
      const next = value.includes(each) ? value.filter((other) => other !== each) : [...value, each];
      onChange(next.length > 0 || field.isRequired ? next : undefined);
    };
    return (
      <div class="choices">
        {shape.values.map((each) => (
          <label key={each} class="check">
            <input type="checkbox" checked={value.includes(each)} onInput={() => toggle(each)} /> {words(each)}
          </label>
        ))}
      </div>
    );
  }
  return (
    <Rows noun={noun} items={value} blank={blankOf(shape)} onChange={onChange}>
      {(item, set, label) =>
        shape.kind === 'object' ? (
          <div class="fields grow">
            <Controls fields={shape.fields.toSorted(byScalarsFirst)} value={item as Input} onChange={set} />
          </div>
        ) : (
          <Text class="grow" aria-label={label} text={String(item)} onText={set} />
        )
      }
    </Rows>
  );
}

function byScalarsFirst(a: Field, b: Field): number {
  return Number(a.shape.kind !== 'scalar') - Number(b.shape.kind !== 'scalar');
}

function Sparse({ fields, value, onChange }: Parameters<typeof Controls>[0]): JSX.Element {
  const [chosen, setChosen] = useState('');
  const set = Object.keys(value).flatMap((key) => fields.filter(({ name }) => name === key));
  const added = fields.find(({ name }) => name === chosen && !(name in value));
  return (
    <>
      {set.map((field) => {
        const { [field.name]: own, ...others } = value;
        const change = (next: unknown): void => onChange({ ...value, [field.name]: next });
        return (
          <div key={field.name} class="entry">
            <Single field={{ ...field, isRequired: true }} label={field.name} value={own} onChange={change} />
            <button type="button" aria-label={`Remove ${field.name}`} onClick={() => onChange(others)}>
              Remove
            </button>
          </div>
        );
      })}
      <div class="entry">
        <select
          aria-label="Key to add"
          value={added?.name ?? ''}
          onInput={(event) => setChosen(event.currentTarget.value)}
        >
          <option value="">Choose a key…</option>
          {fields.map(({ name }) => !(name in value) && <option key={name}>{name}</option>)}
        </select>
        <button type="button" onClick={() => added && onChange({ ...value, [added.name]: blankOf(added.shape) })}>
          Add key
        </button>
      </div>
    </>
  );
}
