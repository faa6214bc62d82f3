import { isDeepStrictEqual } from 'node:util';
import type { BrokerObject } from '../../../port/broker.ts';
import type { TapNames } from './names.ts';

function among(found: readonly BrokerObject[], kind: BrokerObject['kind'], name: string): BrokerObject | undefined {
  return found.find((each) => each.kind === kind && each.name === name);
}

export function needsSettingWrite(wanted: readonly BrokerObject[], found: readonly BrokerObject[]): boolean {
  return wanted.some(
    ({ kind, name, spec }) => kind === 'ADDRESS_SETTING' && !isDeepStrictEqual(among(found, kind, name)?.spec, spec),
  );
}

/**
 * As much of a tap as can be had while no address setting may be written. An address that does not drop when full
 * could block a producer, so it gains no objects, and no divert feeds it.
 */
export function withoutSettingWrites(
  names: TapNames,
  wanted: readonly BrokerObject[],
  found: readonly BrokerObject[],
): BrokerObject[] {
  return wanted.flatMap((object) => {
    const { kind, name } = object;
    const address = [names.counter, names.countingDivert].includes(name) ? names.counter : names.address;
    const drops = among(found, 'ADDRESS_SETTING', address)?.spec.addressFullMessagePolicy === 'DROP';
    if (drops && kind !== 'ADDRESS_SETTING') return object;
    return kind === 'DIVERT' ? [] : (among(found, kind, name) ?? []);
  });
}
