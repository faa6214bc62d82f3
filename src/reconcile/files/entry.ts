import { isDeepStrictEqual } from 'node:util';
import { formatDuration } from '../../model/duration.ts';
import { type Declared, isTap, type Resource, type Tap } from '../../model/resource.ts';
import { type Bounds, DEFAULT_BUFFER, DEFAULT_RETENTION } from '../../model/tap.ts';
import { resourceKind, vendors } from '../../port/registry.ts';

// A record as an entry of a file of resources.

export const TAPS = { list: 'taps', mutation: 'installTap' };

/** In a file, a consent that was given for one change would hold for every later one. */
const ONE_OFF_HAZARDS = ['MESSAGES_LOST', 'QUEUE_IN_USE', 'QUEUE_RECREATED', 'MASK_DROPPED'];

type Entry = Record<string, unknown>;

export function placeInFile(kind: Resource['kind']): typeof TAPS & { order: number } {
  if (kind === 'TAP') return { ...TAPS, order: 0 };
  const { inFile, removalOrder } = resourceKind(kind);
  return { list: inFile.list, mutation: inFile.mutation, order: removalOrder };
}

function boundsInput({ maxMessages, maxBytes, maxAgeMs }: Bounds, defaults: Bounds): Entry | null {
  const changed = {
    ...(maxMessages !== defaults.maxMessages && { maxMessages }),
    ...(maxBytes !== defaults.maxBytes && { maxBytes }),
    ...(maxAgeMs !== defaults.maxAgeMs && { maxAge: formatDuration(maxAgeMs) }),
  };
  return Object.keys(changed).length > 0 ? changed : null;
}

function tapInput({ name, spec }: Pick<Tap, 'name' | 'spec'>): Entry {
  const { source, buffer, retention, ids, ...rest } = spec;
  return {
    name,
    source: Object.fromEntries(Object.entries(source).map(([kind, value]) => [kind, withoutNulls({ ...value })])),
    buffer: boundsInput(buffer, DEFAULT_BUFFER),
    retention: boundsInput(retention, DEFAULT_RETENTION),
    ...rest,
    ids: ids && { headers: ids.headers, jsonPaths: ids.jsonPaths },
  };
}

function withoutNulls(entry: Entry): Entry {
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== null && value !== undefined));
}

type Writable = Pick<Resource, 'broker' | 'kind' | 'name' | 'spec'> &
  Partial<Pick<Resource, 'acceptedHazards' | 'reason'>>;

/** The input that installs it as it is. */
export function entryOf(resource: Writable): Entry {
  const { broker, reason } = resource;
  const oneOff = [...ONE_OFF_HAZARDS, ...vendors.flatMap(({ oneOffHazards }) => oneOffHazards)];
  const acceptedHazards = (resource.acceptedHazards ?? []).filter((code) => !oneOff.includes(code));
  const declared = resource as Declared;
  const own = isTap(resource as Resource)
    ? tapInput(resource as Tap)
    : {
        ...resourceKind(declared.kind).inFile.input(declared),
        onDrift: declared.spec.onDrift === 'REPORT' ? null : declared.spec.onDrift,
      };
  return withoutNulls({ broker, ...own, acceptHazards: acceptedHazards[0] && acceptedHazards.toSorted(), reason });
}

export interface FieldChange {
  /** A dotted path in the entry. */
  field: string;
  /** As JSON; null for no value. */
  before: string | null;
  after: string | null;
}

function isMapping(value: unknown): value is Entry | undefined {
  return value === undefined || (typeof value === 'object' && value !== null && !Array.isArray(value));
}

/** Of a kind that has secrets, no value below the top is shown. */
export function fieldChanges(existing: Resource | null, next: Resource): FieldChange[] {
  const written = ({ spec, reason, acceptedHazards }: Resource): unknown[] => [spec, reason, acceptedHazards];
  // Most entries of a file are unchanged, and this spares making both.
  if (existing && isDeepStrictEqual(written(existing), written(next))) return [];
  const hasSecrets = !isTap(next) && resourceKind(next.kind).hasSecrets;
  function between(before: unknown, after: unknown, path: string[]): FieldChange[] {
    if (isDeepStrictEqual(before, after)) return [];
    if (isMapping(before) && isMapping(after))
      return Object.keys({ ...before, ...after }).flatMap((key) =>
        between(before?.[key], after?.[key], [...path, key]),
      );
    const shown = (value: unknown): string | null =>
      value === undefined ? null : hasSecrets && path.length > 1 ? '(hidden)' : JSON.stringify(value);
    return [{ field: path.join('.'), before: shown(before), after: shown(after) }];
  }
  return between(existing ? entryOf(existing) : { broker: next.broker }, entryOf(next), []);
}
