import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { WholeMessageFragment } from '../generated/graphql.ts';
import { count, size, words } from '../ui/format.ts';
import { indentJson } from '../ui/json.ts';
import { Notice } from '../ui/states.tsx';

type Body = WholeMessageFragment['body'];

const FORMATS = ['JSON', 'Text', 'Hex'] as const;
export type Format = (typeof FORMATS)[number];

/** More would stall the page. It is as much as a gateway stores by default. */
const MAX_CHARACTERS = 262_144;
const BYTES_PER_LINE = 8;

interface Props {
  body: Body;
  /** Shown if the body can be; otherwise the first format that fits. */
  preferred: Format;
  onPrefer(format: Format): void;
}

export function BodyView({ body, preferred, onPrefer }: Props): JSX.Element {
  const views = useMemo(() => ({ JSON: jsonOf(body), Text: body.text, Hex: hexOf(body.base64) }), [body]);
  const format = [preferred, ...FORMATS].find((name) => views[name] != null) ?? 'Hex';
  const text = views[format] ?? '';
  return (
    <>
      <div class="row">
        <fieldset class="segments" aria-label="Body format">
          {FORMATS.map((name) => (
            <button
              key={name}
              type="button"
              aria-pressed={name === format}
              disabled={views[name] == null}
              onClick={() => onPrefer(name)}
            >
              {name}
            </button>
          ))}
        </fieldset>
        <span class="muted">
          {words(body.kind)}, {size(body.sizeBytes)}
        </span>
      </div>
      {body.decodeError && !body.truncated && !body.withheld && <Notice>{body.decodeError.message}</Notice>}
      {text.length > MAX_CHARACTERS && (
        <Notice>This view stops after {count(MAX_CHARACTERS)} characters. The API has all that is stored.</Notice>
      )}
      {text && <pre class={format === 'Hex' ? 'body hex' : 'body'}>{text.slice(0, MAX_CHARACTERS)}</pre>}
    </>
  );
}

function jsonOf({ text, json, truncated }: Body): string | undefined {
  if (truncated) return;
  return (text != null && indentJson(text)) || (json == null ? undefined : JSON.stringify(json, null, 2));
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
