interface Exportable {
  body: {
    kind?: string | null;
    truncated: boolean;
    base64?: string | null;
    text?: string | null;
    json?: unknown;
    rendering?: unknown;
    decodeError?: unknown;
  };
}

/** Escaped, so that showing the file can neither steer a terminal nor break a line. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

function spells(text: string, base64: string): boolean {
  const [written, sent] = [new TextEncoder().encode(text), atob(base64)];
  return written.length === sent.length && written.every((byte, at) => byte === sent.charCodeAt(at));
}

/** A message as `tapline queue export` writes it, and `tapline replay` reads it. */
export function exportLine(queue: string, message: Exportable): string {
  const { base64, text, json, decodeError, rendering: _, ...about } = message.body;
  const isStructure = (about.kind === 'MAP' || about.kind === 'LIST') && !about.truncated;
  const body = {
    ...about,
    text: text ?? undefined,
    json: isStructure ? (json ?? undefined) : undefined,
    decodeError: decodeError ?? undefined,
    // Unless the text spells the bytes, both are needed.
    base64: text != null && base64 != null && spells(text, base64) ? undefined : base64,
  };
  const line = JSON.stringify({ type: 'message', address: queue, ...message, body });
  return `${line.replace(UNPRINTABLE, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`)}\n`;
}
