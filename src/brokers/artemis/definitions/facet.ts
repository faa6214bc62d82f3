import type { BackupFormat, DefinitionsFacet } from '../../../model/definitions.ts';
import type { ArtemisNode } from '../node.ts';

export const artemisFormat: BackupFormat = { kind: 'ARTEMIS', describe: () => null };

export function artemisDefinitions(_named: (node: string) => ArtemisNode): DefinitionsFacet {
  return {
    export: () => Promise.reject(new Error('Not built.')),
    prepare: () => Promise.reject(new Error('Not built.')),
  };
}
