import type { Force } from './effects.ts';
import type { Fields } from './fields.ts';
import type { BrokerFile } from './file.ts';
import type { Layers } from './layers.ts';

const KEY = 'configDeleteDiverts';

/** Whether the broker, once given the file, deletes the diverts on `source` that the file lacks. */
export function forceAt(source: string, file: BrokerFile, layers: Layers, running: Fields): Force {
  const isForcedNow = running.get(KEY) === 'FORCE';
  const { entries, nameless } = layers.section;
  const unplaced = [...nameless, ...(file.matchDoubt ? entries.values() : [])];
  if (unplaced.some(({ fields }) => fields.has(KEY))) return null;

  // Our runtime entry replaces the file's whole entry for its match.
  const setter = layers.over(source).find(({ entry, recorded }) => (recorded ?? entry?.fields)?.has(KEY));
  const value = (setter?.recorded ?? setter?.entry?.fields)?.get(KEY);
  if (value === 'FORCE') return true;
  if (value !== undefined && value !== 'OFF') return null;
  // The rest of a fragment's file is taken to be what runs. An include may have changed.
  if (value === undefined && layers.section.doubts.length > 0) return null;
  if (value === undefined && file.isFragment) return isForcedNow;
  // FORCE that the file lacks is either an older file's, and goes, or a runtime entry's, and stays.
  return isForcedNow ? null : false;
}
