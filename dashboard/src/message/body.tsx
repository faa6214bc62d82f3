import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { CopyButton } from '../ui/copy.tsx';
import { download } from '../ui/download.ts';
import { count, present, size, words } from '../ui/format.ts';
import { indentJson } from '../ui/json.ts';
import { Prose } from '../ui/prose.tsx';
import { Notice } from '../ui/states.tsx';
import { indentXml } from './xml.ts';
import './body.css';

/** More would stall the page. It is as much as a gateway stores by default. */
const MAX_CHARACTERS = 262_144;
const BYTES_PER_LINE = 8;

/** Named as the API names a captured or a queued body's fields, so that either can be spread into it. */
export interface BodyProps {
  text?: string | null;
  base64?: string | null;
  /** Shown when there is no text, as of a map or a list. */
  json?: unknown;
  kind?: string | null;
  contentType?: string | null;
  decodeError?: { message: string } | null;
  truncated?: boolean;
  masked?: boolean;
  sizeBytes?: string | null;
  /** For downloads, without an extension. */
  fileName: string;
}

type Format = 'JSON' | 'XML' | 'Text' | 'Hex';

/** The choice holds from one message to the next. */
let lastPreferred: Format | undefined;

/** A body in each format that fits it. Copies and downloads hold all that was given, however much is shown. */
export function BodyView(body: BodyProps): JSX.Element {
  const { base64, json, kind, contentType, decodeError, truncated, masked, sizeBytes } = body;
  const text = useMemo(() => body.text ?? (json == null ? undefined : JSON.stringify(json)), [body.text, json]);
  const views = useMemo(() => viewsOf(text, base64, truncated), [text, base64, truncated]);
  const [preferred, setPreferred] = useState(lastPreferred);
  lastPreferred = preferred;
  const [format, shown = ''] = views.find(([name]) => name === preferred) ?? views[0] ?? [];
  const fileName = present(body.fileName, masked && 'masked', truncated && 'cut').join('.');
  const facts = present(contentType || (kind && words(kind)), sizeBytes == null ? 'size unknown' : size(sizeBytes));
  return (
    <>
      {truncated && (
        <Notice tone="warn">
          Cut: this is only the start of a body{sizeBytes != null && ` of ${size(sizeBytes)}`}. So are its copies and
          downloads.
        </Notice>
      )}
      {decodeError && !truncated && (
        <Notice tone="warn">
          <Prose text={decodeError.message} />
        </Notice>
      )}
      <div class="row body-tools">
        <fieldset class="segments" aria-label="Body format">
          {views.map(([name]) => (
            <button key={name} type="button" aria-pressed={name === format} onClick={() => setPreferred(name)}>
              {name}
            </button>
          ))}
        </fieldset>
        <span class="muted grow">{facts.join(', ')}</span>
      </div>
      <div class="row body-tools">
        {shown && format !== 'Hex' && <CopyButton text={shown}>Copy</CopyButton>}
        {base64 && format === 'Hex' && <CopyButton text={base64}>Copy base64</CopyButton>}
        {text && (
          <button
            type="button"
            title="Decoded, in UTF-8, and not indented"
            // Never .xml, in which a browser would run scripts.
            onClick={() => download(`${fileName}.${views[0]?.[0] === 'JSON' ? 'json' : 'txt'}`, text)}
          >
            Download text
          </button>
        )}
        {base64 && (
          <button type="button" title="Not decoded" onClick={() => download(`${fileName}.bin`, bytesOf(base64))}>
            Download bytes
          </button>
        )}
      </div>
      {shown.length > MAX_CHARACTERS && (
        <Notice>This view stops after {count(MAX_CHARACTERS)} characters. Copies and downloads do not.</Notice>
      )}
      {shown && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to reach it to scroll it
        <pre class={format === 'Hex' ? 'body hex' : 'body'} tabIndex={0}>
          {shown.slice(0, MAX_CHARACTERS)}
        </pre>
      )}
    </>
  );
}

function viewsOf(text: string | undefined, base64: BodyProps['base64'], isCut?: boolean): [Format, string][] {
  const whole = isCut ? undefined : text;
  return Object.entries({
    JSON: whole ? indentJson(whole) : undefined,
    XML: whole ? indentXml(whole) : undefined,
    Text: text,
    Hex: base64 == null ? undefined : hexOf(base64),
  }).filter((view): view is [Format, string] => view[1] !== undefined);
}

function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
}

function hexOf(base64: string): string {
  // A byte takes over four characters here, so this much is sure to pass the limit.
  const bytes = atob(base64.slice(0, MAX_CHARACTERS / 2));
  const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');
  const lines: string[] = [];
  for (let offset = 0; offset < bytes.length; offset += BYTES_PER_LINE) {
    const line = bytes.slice(offset, offset + BYTES_PER_LINE);
    const pairs = Array.from(line, (byte) => hex(byte.charCodeAt(0), 2)).join(' ');
    lines.push(`${hex(offset, 6)}  ${pairs.padEnd(3 * BYTES_PER_LINE)} ${line.replace(/[^ -~]/g, '.')}`);
  }
  return lines.join('\n');
}
