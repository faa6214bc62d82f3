import type { Wildcards } from './wildcards.ts';

/** Each role may do all that the ones before it may. */
export const ROLES = ['viewer', 'reader', 'operator', 'admin'] as const;

export type Role = (typeof ROLES)[number];

/** A list that is absent allows everything. */
export interface Narrowing {
  brokers?: string[] | undefined;
  addresses?: string[] | undefined;
  vhosts?: string[] | undefined;
  /** Without this, `addresses` are read in the stock syntax on every broker. */
  syntaxes?: { readonly brokers: string[]; of(broker: string): Wildcards | undefined };
}

export interface Principal {
  /** `local`, `token:<name>` or `oidc:<issuer>#<sub>`: it stays the same when a secret is rotated. */
  id: string;
  /** Null if the grant has only views. */
  role: Role | null;
  /** Those that the grant names. */
  views?: string[];
  /** What its JWT, or its entry in `auth.tokens`, says of the caller. */
  claims?: Record<string, unknown>;
  /** Present when the grant covers only some brokers, addresses or vhosts. */
  narrowing?: Narrowing;
  /** Which entries of `auth.oidc` its JWT matched, so that its rights can be checked without the JWT. */
  claimKeys?: string[];
}
