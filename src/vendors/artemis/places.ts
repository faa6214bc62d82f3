import type { Place } from '../../model/place.ts';
import type { DivertDefinition } from './routing/divert-model.ts';

/** `address::queue` names one queue of an address. */
export function addressPart(name: string): string {
  return name.split('::', 1)[0] as string;
}

/** The address, or pattern of addresses, that a divert takes from. */
export function sourceOf({ address }: DivertDefinition): string {
  return addressPart(address);
}

/** A divert's target may be several, split by commas. */
export function targetsOf({ forwardingAddress }: DivertDefinition): string[] {
  return [...new Set(forwardingAddress.split(',').map((target) => addressPart(target.trim())))];
}

export function endsOf(divert: DivertDefinition): string[] {
  return [sourceOf(divert), ...targetsOf(divert)];
}

export function onArtemis(broker: string, ...names: string[]): Place {
  return { broker, vhost: null, names: names.map(addressPart) };
}
