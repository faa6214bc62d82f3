import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { type Params, setParams } from '../routes.ts';
import { SearchBox } from '../ui/search-box.tsx';
import { FIELDS, useKeys } from './keys.ts';
import type { Query } from './query.ts';

interface Props {
  label: string;
  /** The address's `q`. */
  text: string;
  /** What another filter makes void. */
  resets: Params;
}

/** The gateway applies the filter, to whole bodies and to stored messages too. */
export function FilterBox({ label, text, resets }: Props): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useKeys((event, target) => {
    if (event.key !== '/' || target.closest(FIELDS)) return;
    event.preventDefault();
    box.current?.querySelector('input')?.focus();
  });
  // Back undoes a filter, and not each pause in typing it.
  const apply = (q: string): void => setParams({ ...resets, q }, { replace: Boolean(text && q) });
  return (
    <div ref={box} class="filter">
      <SearchBox label={label} value={text} onSearch={apply} />
    </div>
  );
}

/** Says how the filter was understood or, without one, what it takes. */
export function Meaning({ query }: { query: Query | undefined }): JSX.Element {
  return (
    <p class="meaning muted" role="status" aria-label="Understood as" title={query?.filter.where}>
      {query ? (
        `Shows a message if ${query.meaning}.`
      ) : (
        <>
          Type words, <code>"a phrase"</code>, <code>region = EU</code>, <code>total &gt; 100</code>, or CEL.
        </>
      )}
    </p>
  );
}
