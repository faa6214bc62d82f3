import SchemaBuilder from '@pothos/core';
import type { AuditTrail } from '../../access/audit.ts';
import type { Principal } from '../../model/principal.ts';
import { capitalised } from '../payload/types.ts';
import type { Source } from '../source.ts';

export interface ViewContext {
  principal: Principal;
  /** What a client that reconnects sent as `Last-Event-ID`. */
  resumeAfter?: string | undefined;
  sources: ReadonlyMap<string, Source>;
  audit: AuditTrail;
}

/** Each reload builds a schema of its own. */
export const newBuilder = () =>
  new SchemaBuilder<{ Context: ViewContext; DefaultFieldNullability: false }>({
    defaultFieldNullability: false,
    relay: {},
  });

export type Builder = ReturnType<typeof newBuilder>;

/** Tapline's own types must not meet a company's in a supergraph. */
export const own = (name: string): string => `Tapline${name}`;

export const messageTypeName = ({ name }: { name: string }): string => own(`${capitalised(name)}Message`);

/** The federation directives of a type, as SDL. */
export const directives = (...all: string[]): { directives: string[] } => ({ directives: all });
