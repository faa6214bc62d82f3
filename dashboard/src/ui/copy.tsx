import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

/** A page on plain HTTP has no `navigator.clipboard`, except on loopback. */
function copyByCommand(text: string): boolean {
  const fill = (event: ClipboardEvent): void => {
    event.preventDefault();
    event.clipboardData?.setData('text/plain', text);
  };
  addEventListener('copy', fill);
  const isCopied = document.execCommand('copy');
  removeEventListener('copy', fill);
  return isCopied;
}

interface Props {
  text: string;
  /** Its name, where its words alone would not say what it copies. */
  label?: string;
  children: string;
}

export function CopyButton({ text, label, children }: Props): JSX.Element {
  const [outcome, setOutcome] = useState<{ text: string; said: string }>();

  async function copy(): Promise<void> {
    let isCopied = true;
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      isCopied = copyByCommand(text);
    }
    setOutcome({ text, said: isCopied ? 'Copied' : 'The browser refused to copy' });
  }

  const said = outcome?.text === text ? outcome.said : undefined;
  return (
    <button
      type="button"
      aria-label={said ?? label}
      aria-live="polite"
      onClick={copy}
      onBlur={() => setOutcome(undefined)}
    >
      {said ?? children}
    </button>
  );
}
