import { isUtf8 } from 'node:buffer';
import { MASKED } from '../../model/message.ts';
import { isJson } from '../decode/json.ts';
import { unquote } from '../json-path.ts';
import { endOfValue, skipSpace } from '../json-scan.ts';
import type { MaskPaths, Rest } from './paths.ts';

const DOCUMENT = /^\s*[{[]/;
const DOCUMENT_OR_STRING = /^\s*["{[]/;
/** A quoted key, as in JSON that is cut or stands inside a sentence; or the end of an XML element. */
const MEMBER = /["']\s*:|<\/|\/>/;
/** Each level is parsed again, so this keeps the time linear. */
const MAX_DOCUMENTS = 8;

interface Container {
  rests: readonly Rest[];
  isArray: boolean;
  length: number;
  /** Of a `[key, value]` pair. */
  key?: string | undefined;
}

interface Walk {
  paths: MaskPaths;
  /** How many strings this text is inside. */
  level?: number;
  /** Set for a header's table, where a map can be spelled as `[key, value]` pairs. A deeper one is masked whole. */
  tableDepth?: number;
}

export function isJsonDocument(text: string): boolean {
  return DOCUMENT.test(text) && isJson(text);
}

/** A string's content: masked inside if it is JSON, and whole if it may hold a path's value in another form. */
export function maskedText(text: string, rests: readonly Rest[], { paths, level = 0 }: Walk): string {
  if (DOCUMENT_OR_STRING.test(text) && isJson(text)) {
    return level < MAX_DOCUMENTS ? maskedJson(text, rests, { paths, level: level + 1 }) : MASKED;
  }
  const isHidden =
    (DOCUMENT.test(text) && paths.leadsInto(rests)) || (MEMBER.test(text) && paths.isNamedIn(text, rests));
  return isHidden ? MASKED : text;
}

/** The same buffer if no path has a value in it; null if it is to be masked whole. */
export function maskedBytes(bytes: Buffer, rests: readonly Rest[], paths: MaskPaths): Buffer | null {
  if (paths.leadsInto(rests)) return null;
  const text = bytes.toString();
  const kept = maskedText(text, rests, { paths });
  return kept === text ? bytes : isUtf8(bytes) ? Buffer.from(kept) : null;
}

/** Valid JSON with the paths' values replaced. Every other byte stays, so numbers keep their digits. */
export function maskedJson(text: string, top: readonly Rest[], walk: Walk): string {
  const { paths, tableDepth } = walk;
  const open: Container[] = [];
  let [masked, copiedTo] = ['', 0];
  for (let at = skipSpace(text, 0); at < text.length; at = skipSpace(text, at)) {
    if (',]}'.includes(text.charAt(at))) {
      if (text[at++] !== ',') open.pop();
      continue;
    }
    const parent = open.at(-1);
    let rests = top;
    if (parent) {
      let key: string | number = parent.length++;
      if (!parent.isArray) {
        const end = endOfValue(text, at);
        key = unquote(text.slice(at, end)) as string;
        at = skipSpace(text, skipSpace(text, end) + 1);
      }
      rests = paths.descend(parent.rests, (parent.length === 2 && parent.key) || key, text[at] === '[');
    }
    const isHidden = paths.hides(rests);
    if (!isHidden && (text[at] === '{' || text[at] === '[')) {
      if (open.push({ rests, isArray: text[at++] === '[', length: 0 }) > (tableDepth ?? Infinity)) return MASKED;
      continue;
    }
    const start = at;
    at = endOfValue(text, start);
    const sent = !isHidden && text[start] === '"' ? unquote(text.slice(start, at)) : undefined;
    if (tableDepth && parent?.isArray && parent.length === 1) parent.key = sent;
    const kept = isHidden ? MASKED : sent && maskedText(sent, rests, walk);
    if (kept === sent) continue;
    masked += text.slice(copiedTo, start) + JSON.stringify(kept);
    copiedTo = at;
  }
  return masked + text.slice(copiedTo);
}
