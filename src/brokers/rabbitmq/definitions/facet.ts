import type { BackupFormat, DefinitionsFacet } from '../../../model/definitions.ts';
import type { RabbitNode } from '../node.ts';

export const rabbitFormat: BackupFormat = { kind: 'RABBITMQ', describe: () => null };

export function rabbitDefinitions(_named: (node: string) => RabbitNode): DefinitionsFacet {
  return {
    export: () => Promise.reject(new Error('Not built.')),
    prepare: () => Promise.reject(new Error('Not built.')),
  };
}
