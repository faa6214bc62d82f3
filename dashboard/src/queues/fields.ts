/** A value that can be set. It stays JSON text throughout, since parsing would round a 64-bit number. */
export interface Field {
  /** A path in the body, or a header's name. */
  name: string;
  json: string;
}

/** As it stands in the form. Text is shown without its quotes. */
export interface Draft {
  type: 'text' | 'json';
  value: string;
}

/** A key with its colon, or a value that is no object or list. */
const SCALARS = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|[^\s"{}[\],:]+/g;
const PLAIN_KEY = /^[A-Za-z_][\w-]*$/;
/** As many as the API takes in a path. */
const MAX_STEPS = 32;
const NUMBER_TYPES = /^(?:U?(?:BYTE|SHORT|INT|LONG)|FLOAT|DOUBLE)$/;

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function pathTo(parent: string, key: string, isIndex: boolean): string {
  if (isIndex) return `${parent}[${key}]`;
  if (!PLAIN_KEY.test(key)) return `${parent}[${JSON.stringify(key)}]`;
  return parent ? `${parent}.${key}` : key;
}

/** The values of a JSON text, each as it is written. */
export function fieldsOfJson(text: string): Field[] {
  const written: string[] = [];
  const outline = text.replace(SCALARS, (token, colon) => (colon ? token : String(written.push(token) - 1)));
  function below(node: unknown, path: string, depth: number): Field[] {
    if (typeof node === 'number') return [{ name: path || '$', json: written[node] as string }];
    if (depth === MAX_STEPS) return [];
    return Object.entries(node as object).flatMap(([key, child]) =>
      below(child, pathTo(path, key, Array.isArray(node)), depth + 1),
    );
  }
  return below(JSON.parse(outline), '', 0);
}

/** None for a body that has no structure. */
export function fieldsOfBody({ text, json }: { text?: string | null; json?: unknown }): Field[] {
  if (json == null) return [];
  const source = text?.replace(/^\uFEFF/, '') ?? '';
  return fieldsOfJson(isJson(source) ? source : JSON.stringify(json));
}

/** Those whose type JSON can spell. */
export function fieldsOfHeaders(headers: readonly { name: string; type: string; value?: string | null }[]): Field[] {
  return headers.flatMap(({ name, type, value }) => {
    if (type === 'STRING') return { name, json: JSON.stringify(value) };
    return (type === 'BOOLEAN' || NUMBER_TYPES.test(type)) && value && isJson(value) ? { name, json: value } : [];
  });
}

/** A box of one line would drop line breaks, so text with control characters stays JSON. */
export function draftOf(json: string): Draft {
  const text: string | null = json.startsWith('"') ? JSON.parse(json) : null;
  return text == null || /[\p{Cc}\p{Cs}]/u.test(text) ? { type: 'json', value: json } : { type: 'text', value: text };
}

export const jsonOf = ({ type, value }: Draft): string => (type === 'text' ? JSON.stringify(value) : value.trim());

export const isChanged = ({ json }: Field, draft: Draft): boolean => jsonOf(draft) !== jsonOf(draftOf(json));
