import { backupTooLarge, MAX_BACKUP_BYTES } from '../model/backup.ts';
import { Failure } from '../model/failure.ts';
import { checkText, invalid, type Maybe } from '../model/input.ts';
import type { Resource } from '../model/resource.ts';
import type { Broker } from '../port/broker.ts';
import type { DefinitionsFacet } from '../port/definitions.ts';
import { activeNodes } from '../port/fleet.ts';
import { type Described, decodeFile, describeFile, redacted } from './file.ts';
import type { Parts } from './parts.ts';

/** A broker, or one vhost of it, that can be read now. */
export interface Target {
  broker: Broker;
  facet: DefinitionsFacet;
  nodes: string[];
  vhost: string | null;
  owned: Resource[];
}

export function checkVhost(vhost: Maybe<string>): string | null {
  // An unset variable in a script must not widen a call to the whole broker.
  if (vhost === '') throw invalid('vhost', 'must not be empty; leave it out for the whole broker');
  checkText('vhost', vhost);
  return vhost ?? null;
}

export function nameOf({ broker, vhost }: Pick<Target, 'broker' | 'vhost'>): string {
  return `${vhost === null ? '' : `vhost ${JSON.stringify(vhost)} of `}broker ${JSON.stringify(broker.name)}`;
}

export async function targetOf({ fleet, store }: Parts, broker: Broker, vhost: string | null): Promise<Target> {
  const facet = broker.definitions;
  if (!facet) {
    throw new Failure('UNSUPPORTED', `Broker ${JSON.stringify(broker.name)} has no backups.`, { field: 'broker' });
  }
  const [inspection, owned] = await Promise.all([fleet.inspect(broker), store.resources.onBroker(broker.name)]);
  return { broker, facet, nodes: activeNodes(broker, inspection), vhost, owned };
}

export async function exportFrom({ formats }: Parts, target: Target): Promise<Described & { bytes: Buffer }> {
  const { broker, facet, nodes, vhost, owned } = target;
  const bytes = await facet.export(nodes, vhost, owned).catch((error: unknown) => Promise.reject(redacted(error)));
  if (bytes.length > MAX_BACKUP_BYTES) throw backupTooLarge();
  const ofVendor = formats.filter(({ kind }) => kind === broker.kind);
  const described = describeFile(decodeFile(bytes), ofVendor);
  if (!described) throw new Failure('REFUSED', `What ${nameOf(target)} gave as its export is no export.`);
  if (vhost !== null && !described.contents.isVhost) throw invalid('vhost', 'must be left out: this broker has none');
  return { ...described, bytes };
}
