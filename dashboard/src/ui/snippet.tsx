import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';

export function Snippet({ label, text }: { label: string; text: string }): JSX.Element {
  const block = useRef<HTMLPreElement>(null);
  const [outcome, setOutcome] = useState('');

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome('Copied');
    } catch {
      // A page on plain HTTP has no clipboard, except on loopback.
      if (block.current) getSelection()?.selectAllChildren(block.current);
      setOutcome('Selected: press Ctrl-C');
    }
  }

  return (
    <figure class="snippet">
      <figcaption class="row">
        <span class="grow">{label}</span>
        <span role="status">{outcome}</span>
        <button type="button" aria-label={`Copy ${label}`} onClick={copy} onBlur={() => setOutcome('')}>
          Copy
        </button>
      </figcaption>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre ref={block} tabIndex={0}>
        {text}
      </pre>
    </figure>
  );
}
