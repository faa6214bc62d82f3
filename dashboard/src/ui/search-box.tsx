import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const PAUSE_MS = 200;

interface Props {
  label: string;
  /** The search in force. */
  value: string;
  onSearch(text: string): void;
}

/** Searches at each pause in typing, without outer spaces. Never on blur, which would move what is being clicked. */
export function SearchBox({ label, value, onSearch }: Props): JSX.Element {
  const [text, setText] = useState(value);
  const sent = useRef(value);
  const pause = useRef<ReturnType<typeof setTimeout>>(undefined);
  useLayoutEffect(() => {
    // Only a search from elsewhere, as by Back, replaces what is being typed.
    if (value === sent.current) return;
    clearTimeout(pause.current);
    sent.current = value;
    setText(value);
  }, [value]);
  useLayoutEffect(() => () => clearTimeout(pause.current), []);

  function type(typed: string): void {
    setText(typed);
    clearTimeout(pause.current);
    pause.current = setTimeout(() => {
      if (typed.trim() === sent.current) return;
      sent.current = typed.trim();
      onSearch(sent.current);
    }, PAUSE_MS);
  }

  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={text}
      onInput={(event) => type(event.currentTarget.value)}
    />
  );
}
