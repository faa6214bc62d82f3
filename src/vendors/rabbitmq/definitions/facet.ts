import { Failure } from '../../../model/failure.ts';
import type { BackupFormat, DefinitionsFacet } from '../../../port/definitions.ts';
import type { RabbitNode } from '../node.ts';
import { describeDefinitions } from './contents.ts';
import { exportDefinitions } from './export.ts';
import { objectsOf } from './objects.ts';
import { prepareRestore } from './prepare.ts';

export const rabbitFormat: BackupFormat = { kind: 'RABBITMQ', describe: describeDefinitions, objects: objectsOf };

export function rabbitDefinitions(named: (node: string) => RabbitNode): DefinitionsFacet {
  /** Any node speaks for the cluster. */
  function oneOf([name]: readonly string[]): RabbitNode {
    if (name === undefined) throw new Failure('BROKER_UNREACHABLE', 'The broker has no node that answers.');
    return named(name);
  }

  return {
    export: async (nodes, vhost) => exportDefinitions(oneOf(nodes), vhost),
    prepare: async (nodes, request) => prepareRestore(oneOf(nodes), request),
  };
}
