import { type Hazard, hazard } from '../../model/hazard.ts';
import { invalid, type Maybe } from '../../model/input.ts';
import type { Mask } from '../../model/tap.ts';
import { ANY_ELEMENT, parsePath, spellPath } from '../json-path.ts';
import { headerName, namesFrom } from '../names.ts';
import { coveredNames } from './headers.ts';
import { bodyPath } from './paths.ts';

export interface MaskInput {
  headers?: Maybe<readonly string[]>;
  jsonPaths?: Maybe<readonly string[]>;
  dropBodies?: Maybe<boolean>;
}

export const MAX_MASKED = 64;

const NO_MASK: Mask = { headers: [], jsonPaths: [], dropBodies: false };

function jsonPath(path: string, field: string): string {
  const steps = parsePath(path, field);
  if (steps.length === 0) throw invalid(field, 'is the whole body. To keep no bodies, set `dropBodies`');
  return spellPath(steps);
}

/** Checked and canonical. Null if it masks nothing. */
export function maskFrom(input: Maybe<MaskInput>): Mask | null {
  const mask = {
    headers: namesFrom('mask.headers', input?.headers, MAX_MASKED, headerName),
    jsonPaths: namesFrom('mask.jsonPaths', input?.jsonPaths, MAX_MASKED, jsonPath),
    dropBodies: input?.dropBodies ?? false,
  };
  return mask.dropBodies || mask.headers.length > 0 || mask.jsonPaths.length > 0 ? mask : null;
}

export const headerEntry = (name: string): string => `the header ${JSON.stringify(name)}`;
export const pathEntry = (path: string): string => `the path ${path}`;

/** Its headers and paths, in words. */
export function entriesOf({ headers, jsonPaths, dropBodies }: Mask): string[] {
  return [...headers.map(headerEntry), ...(dropBodies ? [] : jsonPaths.map(pathEntry))];
}

function covers(widerPath: string, path: string): boolean {
  const wider = bodyPath(widerPath, parsePath(widerPath));
  const { steps, isAtTop } = bodyPath(path, parsePath(path));
  const startsAt = (start: number): boolean =>
    wider.steps.every((step, at) => start + at < steps.length && (step === ANY_ELEMENT || step === steps[start + at]));
  return wider.isAtTop ? isAtTop && startsAt(0) : steps.some((_, start) => startsAt(start));
}

/** What `mask` hides and `other` does not, in words. */
export function beyond(mask: Mask, other: Mask): string[] {
  const names = coveredNames(other.headers);
  const headers = mask.headers.filter((name) => !names.has(name)).map(headerEntry);
  if (other.dropBodies) return headers;
  if (mask.dropBodies) return [...headers, 'bodies'];
  const paths = mask.jsonPaths.filter((path) => !other.jsonPaths.some((wider) => covers(wider, path)));
  return [...headers, ...paths.map(pathEntry)];
}

export function maskHazards(before: Mask = NO_MASK, after: Mask = NO_MASK): Hazard[] {
  const [dropped, added] = [beyond(before, after), beyond(after, before)];
  const exposure = `The tap would no longer keep ${dropped.join(', ')} out of the store, starting with the copies in its buffer. An install replaces the whole mask, so repeat what is to stay.`;
  const limit = `The mask hides ${added.join(', ')} from now on. Messages that are already stored stay as they are, and the tap's buffer on the broker holds its copies unmasked.`;
  return [
    ...(dropped.length > 0 ? [hazard('HARMFUL', 'MASK_DROPPED', exposure)] : []),
    ...(added.length > 0 ? [hazard('NOTICE', 'UNMASKED_COPIES', limit)] : []),
  ];
}
