import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { MessageFilter } from '../generated/graphql.ts';

const KINDS = {
  Body: { hint: 'Text in the body', parse: (bodyContains) => ({ bodyContains }) },
  JSON: { hint: 'order.id=4471', parse: (text) => ({ json: [{ path: keyOf(text), equals: valueIn(text) }] }) },
  Header: { hint: 'region=EU', parse: (text) => ({ headers: [{ name: keyOf(text), equals: valueIn(text) }] }) },
  'Correlation id': { hint: 'The whole id', parse: (correlationId) => ({ correlationId }) },
  'Message id': { hint: 'The whole id', parse: (messageId) => ({ messageId }) },
} satisfies Record<string, { hint: string; parse(text: string): MessageFilter }>;
type Kind = keyof typeof KINDS;

const keyOf = (text: string): string => text.replace(/=.*/s, '').trim();
/** Without one, the key only has to be present. */
const valueIn = (text: string): string | undefined => /=(.*)/s.exec(text)?.[1]?.trim();

/** The gateway applies the filter, to whole bodies and to stored messages too. */
export function FilterForm({ onFilter }: { onFilter(filter: MessageFilter | undefined): void }): JSX.Element {
  const [kind, setKind] = useState<Kind>('Body');
  const field = useRef<HTMLInputElement>(null);

  function apply(chosen: Kind): void {
    const text = field.current?.value;
    setKind(chosen);
    onFilter(text ? KINDS[chosen].parse(text) : undefined);
  }

  useLayoutEffect(() => {
    function focusOnSlash(event: KeyboardEvent): void {
      if (event.key !== '/' || (event.target as Element).closest('input, dialog')) return;
      event.preventDefault();
      field.current?.focus();
    }
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);

  return (
    <form
      class="filter"
      onSubmit={(event) => {
        event.preventDefault();
        apply(kind);
      }}
    >
      <select aria-label="Filter by" value={kind} onChange={(event) => apply(event.currentTarget.value as Kind)}>
        {Object.keys(KINDS).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <input
        ref={field}
        type="search"
        aria-label="Filter"
        aria-keyshortcuts="/"
        placeholder={`${KINDS[kind].hint}, then Enter`}
        onInput={(event) => event.currentTarget.value || apply(kind)}
      />
    </form>
  );
}
