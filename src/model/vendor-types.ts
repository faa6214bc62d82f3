/**
 * Each vendor declares one member here, under its kind: `{ hazard, objectKind, resource, tapSource, destination }`. That keeps
 * codes and specs checked by the compiler, although the core imports no vendor.
 */
// biome-ignore lint/suspicious/noEmptyInterface: the vendors fill it
export interface VendorTypes {}

export type OfVendors<Key extends keyof VendorTypes[keyof VendorTypes]> = VendorTypes[keyof VendorTypes][Key];
