import type { JSX } from 'preact';
import { CopyButton } from './copy.tsx';

export function Snippet({ label, text }: { label: string; text: string }): JSX.Element {
  return (
    <figure class="snippet">
      <figcaption class="row">
        <span class="grow">{label}</span>
        <CopyButton text={text} label={`Copy ${label}`}>
          Copy
        </CopyButton>
      </figcaption>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre tabIndex={0}>{text}</pre>
    </figure>
  );
}
