import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { BodyEdit, HeaderEdit } from '../generated/graphql.ts';
import { CloseButton } from '../ui/dialog.tsx';
import { count } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { type Draft, draftOf, type Field, fieldsOfBody, fieldsOfHeaders, isChanged, isJson, jsonOf } from './fields.ts';
import type { Message } from './read.ts';

const MAX_ROWS = 100;

interface Row extends Draft {
  name: string;
  /** As the message has it. An added row has none. */
  field?: Field;
}

const rowsOf = (fields: Field[]): Row[] =>
  fields.slice(0, MAX_ROWS).map((field) => ({ name: field.name, field, ...draftOf(field.json) }));

const isEdit = (row: Row): boolean => (row.field ? isChanged(row.field, row) : row.name !== '' || row.value !== '');

const editsIn = (rows: Row[]): Field[] =>
  rows.filter(isEdit).map((row) => ({ name: row.field?.name ?? row.name.trim(), json: jsonOf(row) }));

interface Props {
  /** Without one, the values to set are named by hand. */
  message?: Message;
  onDone(edits: { set: BodyEdit[]; setHeaders: HeaderEdit[] }): void;
}

/** Only what was changed is sent, and the gateway leaves the rest of a body as it is. */
export function EditForm({ message, onDone }: Props): JSX.Element {
  const fields = useMemo(() => (message ? fieldsOfBody(message.body) : []), [message]);
  const [body, setBody] = useState(() => rowsOf(fields));
  const [headers, setHeaders] = useState(() => rowsOf(fieldsOfHeaders(message?.headers ?? [])));
  const [mistake, setMistake] = useState<string>();

  function submit(event: Event): void {
    event.preventDefault();
    const [set, setHeaders] = [editsIn(body), editsIn(headers)];
    const wrong = [...set, ...setHeaders].find(({ name, json }) => name === '' || !isJson(json));
    setMistake(
      wrong &&
        (wrong.name
          ? `The value of ${wrong.name} is not JSON. For words, choose "text".`
          : 'An added value needs a name.'),
    );
    if (!wrong) onDone({ set: set.map(({ name, json }) => ({ path: name, json })), setHeaders });
  }

  return (
    <form class="stack" onSubmit={submit} onInput={() => setMistake(undefined)}>
      <h3>Body</h3>
      {message && message.body.json == null ? (
        <Notice>This body could not be read as JSON, XML or another structure, so only headers can be edited.</Notice>
      ) : (
        <Rows noun="path" rows={body} onChange={setBody} />
      )}
      {fields.length > MAX_ROWS && (
        <p class="muted">
          These are the first {MAX_ROWS} of {count(fields.length)} values. For another, add its path.
        </p>
      )}
      <h3>Headers</h3>
      <Rows noun="header" rows={headers} onChange={setHeaders} />
      <p class="muted">
        To remove a header, set it to the JSON <code>null</code>.
      </p>
      {mistake && <Notice tone="bad">{mistake}</Notice>}
      <footer class="actions">
        <CloseButton>Cancel</CloseButton>
        <button type="submit" class="primary">
          Preview
        </button>
      </footer>
    </form>
  );
}

function Rows({ noun, rows, onChange }: { noun: string; rows: Row[]; onChange(rows: Row[]): void }): JSX.Element {
  return (
    <div class="queue-edits">
      {rows.map((row, index) => {
        const change = (patch: Partial<Row>): void => onChange(rows.with(index, { ...row, ...patch }));
        const label = row.field ? `${noun} ${row.name}` : `added ${noun}`;
        return (
          <div key={index} class={isEdit(row) ? 'edited' : undefined}>
            {row.field ? (
              <code>{row.name}</code>
            ) : (
              <input
                aria-label={`Name of ${label}`}
                placeholder={noun === 'path' ? 'order.items[0].sku' : 'name'}
                value={row.name}
                onInput={(event) => change({ name: event.currentTarget.value })}
              />
            )}
            <input
              aria-label={`Value of ${label}`}
              spellcheck={false}
              value={row.value}
              onInput={(event) => change({ value: event.currentTarget.value })}
            />
            <select
              aria-label={`Type of ${label}`}
              value={row.type}
              onChange={(event) => change({ type: event.currentTarget.value as Draft['type'] })}
            >
              <option value="text">text</option>
              <option value="json">JSON</option>
            </select>
          </div>
        );
      })}
      <p>
        <button type="button" onClick={() => onChange([...rows, { name: '', type: 'text', value: '' }])}>
          Add a {noun}
        </button>
      </p>
    </div>
  );
}
