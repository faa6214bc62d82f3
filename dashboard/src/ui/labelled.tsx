import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { dateTime } from './format.ts';

interface Props<Value> {
  label: string;
  value: Value | undefined;
  onInput(value: Value): void;
}

interface TextProps extends Props<string> {
  placeholder?: string;
  required?: boolean;
  /** Makes it a field of several lines. */
  rows?: number;
}

export function TextField({ label, value = '', onInput, rows, ...rest }: TextProps): JSX.Element {
  const shared = { ...rest, value, spellcheck: false, autocomplete: 'off' };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: it holds one of the two
    <label>
      {label}
      {rows ? (
        <textarea {...shared} rows={rows} onInput={(event) => onInput(event.currentTarget.value)} />
      ) : (
        <input {...shared} onInput={(event) => onInput(event.currentTarget.value)} />
      )}
    </label>
  );
}

export type Option = readonly [value: string, title: string];

export function SelectField(props: Props<string> & { options: readonly Option[] }): JSX.Element {
  const { label, value = '', onInput, options } = props;
  // A value from the address is in force even if it is not on offer.
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  return (
    <label>
      {label}
      <select value={value} onInput={(event) => onInput(event.currentTarget.value)}>
        {all.map(([each, title]) => (
          <option key={each} value={each}>
            {title}
          </option>
        ))}
      </select>
    </label>
  );
}

export function CheckField({ label, value = false, onInput }: Props<boolean>): JSX.Element {
  return (
    <label class="check">
      <input type="checkbox" checked={value} onInput={(event) => onInput(event.currentTarget.checked)} /> {label}
    </label>
  );
}

const localOf = (time: string): string => (Number.isNaN(Date.parse(time)) ? '' : dateTime(time).replace(' ', 'T'));

/** Shows the browser's zone. Its value is in UTC, or empty. */
export function MomentField({ label, value = '', onInput }: Props<string>): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const sent = useRef(value);
  const [first] = useState(localOf(value));
  // Half a time has the value '', and typing it raises no input event.
  const [isPartial, setPartial] = useState(false);
  const check = (): void => setPartial(!!field.current?.validity.badInput);
  useEffect(() => {
    // Only a time from elsewhere, as by Back, replaces what is being typed.
    if (value !== sent.current && field.current) field.current.value = localOf(value);
    sent.current = value;
    check();
  }, [value]);

  function send(local: string): void {
    sent.current = local && new Date(local).toISOString();
    onInput(sent.current);
  }

  return (
    <label>
      {label}
      <input
        ref={field}
        type="datetime-local"
        step={1}
        max="9999-12-31T00:00"
        defaultValue={first}
        onInput={(event) => send(event.currentTarget.value)}
        onKeyUp={check}
        onBlur={check}
      />
      {isPartial && <span class="muted">Ignored until the date and the time are complete.</span>}
    </label>
  );
}
