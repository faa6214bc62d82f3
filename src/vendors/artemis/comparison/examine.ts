import type { Dialect } from '../dialect.ts';
import type { Grant } from '../settings/grant.ts';
import { withoutQuirks } from '../settings/grant-quirks.ts';
import { defaultByPosition, isShownByPosition } from '../settings/positional.ts';
import { differingKeys, type Fields, grantFields, keysOf } from './fields.ts';
import type { Layer, Layers, PlacedLayer } from './layers.ts';
import { areTied } from './matches.ts';

/** How one match's running values stand to the file's. */
export interface Examination {
  /** What the file would give the match's address. */
  file: Fields;
  running: Fields;
  /** Where the running value or the record's is not the file's, and no other match is the reason. */
  differing: string[];
  /** Where the file's value is a placeholder. */
  unknown: string[];
  /** Those of the file that this version of the broker does not show. */
  hidden: string[];
  /** Whether the broker shows all that our record says. */
  isRecordLive: boolean;
  /** Whether the match's address is no different from one outside it. */
  isWithoutEffect: boolean;
}

/** 2.40 gives every entry these, so that they are never inherited. */
const IN_EVERY_ENTRY: Fields = new Map([
  ['managementBrowsePageSize', '200'],
  ['slowConsumerThresholdMeasurementUnit', 'MESSAGES_PER_SECOND'],
]);

const NOTHING: Fields = new Map();

/** Address settings merge: each key comes from the nearest match that sets it. */
export function examineAddressSetting(
  layer: PlacedLayer,
  layers: Layers,
  at: (address: string) => Fields,
  { takesSettingsJson }: Dialect,
): Examination {
  const { entry, recorded, above, below, sibling } = layer;
  const running = at(layer.address);
  const chain = [layer, ...below];
  const file = new Map(chain.toReversed().flatMap((each) => [...(each.entry?.fields ?? NOTHING)]));
  const setterOf = (key: string): Layer | undefined => chain.find((each) => each.entry?.fields.has(key));
  const isBuiltIn = (key: string): boolean => IN_EVERY_ENTRY.has(key) && IN_EVERY_ENTRY.get(key) === running.get(key);
  const isHidden = (key: string): boolean => !takesSettingsJson && !isShownByPosition(key);
  const isUnset = (key: string): boolean =>
    !takesSettingsJson && !file.has(key) && running.get(key) === defaultByPosition(key, Object.fromEntries(running));
  const isShadowed = (key: string): boolean =>
    above.some((other) => other.entry?.fields.has(key) || other.recorded?.has(key) || isBuiltIn(key));
  const isUnknown = (key: string): boolean => {
    const setter = setterOf(key);
    const nearer = setter ? chain.slice(0, chain.indexOf(setter)) : chain;
    return setter?.entry?.unknown.has(key) === true || nearer.some((each) => each.entry?.doubt);
  };
  /** A wider match that shows the same value answers for it. */
  const isInherited = (key: string): boolean => {
    const setter = setterOf(key);
    const last = setter ? below.indexOf(setter) : below.length;
    return below
      .filter((other, index) => index <= last || (setter && areTied(other.pattern, setter.pattern)))
      .flatMap((other) => layers.compared.get(other.match) ?? [])
      .some((other) => at(other.address).get(key) === running.get(key));
  };

  const own = keysOf(entry?.fields, recorded).filter((key) => !isShadowed(key));
  const isRecordAtOdds = (key: string): boolean => recorded?.has(key) === true && recorded.get(key) !== file.get(key);
  const ownDiffering = own.filter((key) => running.get(key) !== file.get(key) || isRecordAtOdds(key));
  const restDiffering = (layers.isClosed ? differingKeys(file, running) : []).filter(
    (key) => !own.includes(key) && !isShadowed(key) && !isBuiltIn(key) && !isUnset(key) && !isInherited(key),
  );
  const differing = [...ownDiffering, ...restDiffering].filter((key) => !isUnknown(key) && !isHidden(key));
  return {
    file,
    running,
    differing,
    unknown: own.filter(isUnknown),
    hidden: own.filter(isHidden),
    isRecordLive: !!recorded && own.every((key) => !recorded.has(key) || recorded.get(key) === running.get(key)),
    isWithoutEffect: sibling !== null && differingKeys(running, at(sibling)).every(isBuiltIn),
  };
}

/** Security settings do not merge: the nearest match is the whole answer. */
export function examineSecuritySetting(layer: PlacedLayer, at: (address: string) => Grant[]): Examination {
  const { entry, record, recorded, above, below, sibling } = layer;
  const shown = at(layer.address);
  const running = grantFields(shown);
  const meant = record?.kind === 'SECURITY_SETTING' ? grantFields(withoutQuirks(shown, record.spec.grants)) : running;
  const file = [layer, ...below].find((each) => each.entry)?.entry?.fields ?? NOTHING;
  const isHidden = above.length > 0;
  const differing = keysOf(file, running, recorded).filter(
    (role) =>
      (running.get(role) !== file.get(role) && meant.get(role) !== file.get(role)) ||
      (recorded && recorded.get(role) !== file.get(role)),
  );
  return {
    file,
    running,
    differing: isHidden || entry?.doubt ? [] : differing,
    unknown: [],
    hidden: [],
    isRecordLive: !!recorded && (isHidden || differingKeys(meant, recorded).length === 0),
    isWithoutEffect: sibling !== null && differingKeys(running, grantFields(at(sibling))).length === 0,
  };
}
