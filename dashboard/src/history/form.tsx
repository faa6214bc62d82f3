import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { type Params, setParams } from '../routes.ts';
import { FilterBox, Meaning } from '../tail/filter.tsx';
import type { Query } from '../tail/query.ts';
import { dateTime, zoneOf } from '../ui/format.ts';
import { SearchBox } from '../ui/search-box.tsx';
import { NOWHERE } from './search.ts';

/** Every part has to hold. */
export function SearchForm({ params, query }: { params: Params; query: Query | undefined }): JSX.Element {
  const change = (name: string) => (value: string) =>
    setParams({ ...NOWHERE, [name]: value }, { replace: Boolean(params[name] && value) });
  const zone = zoneOf(new Date());
  return (
    <search class="row history-search">
      <FilterBox label="Search" text={params.q ?? ''} resets={NOWHERE} />
      <Meaning query={query} />
      {Object.entries({ messageId: 'Message id', correlationId: 'Correlation id' }).map(([name, label]) => (
        <div key={name} class="part muted">
          <span aria-hidden="true">{label}</span>
          <SearchBox label={label} value={params[name] ?? ''} onSearch={change(name)} />
        </div>
      ))}
      <TimeField label={`Captured from (${zone})`} value={params.from ?? ''} onChange={change('from')} />
      <TimeField label="Before" value={params.to ?? ''} onChange={change('to')} />
    </search>
  );
}

interface TimeProps {
  label: string;
  /** In UTC, so that the address means the same in every zone. */
  value: string;
  onChange(value: string): void;
}

const utcOf = (time: string): string => (Number.isNaN(Date.parse(time)) ? '' : new Date(time).toISOString());

function TimeField({ label, value, onChange }: TimeProps): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  // Only a time from elsewhere, as by Back, replaces one that is half typed.
  useEffect(() => {
    if (field.current && utcOf(field.current.value) !== utcOf(value))
      field.current.value = utcOf(value) && dateTime(value).replace(' ', 'T');
  }, [value]);
  return (
    <label class="part muted">
      {label}
      <input
        ref={field}
        type="datetime-local"
        step="1"
        max="9999-12-31T23:59:59"
        onInput={({ currentTarget }) => onChange(utcOf(currentTarget.value))}
      />
    </label>
  );
}
