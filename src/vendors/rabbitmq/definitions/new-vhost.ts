import { hazard } from '../../../model/hazard.ts';
import type { PreparedRestore, RestoreRun } from '../../../port/definitions.ts';
import type { RabbitNode } from '../node.ts';
import { defaultQueueType, tagsOf } from './compare.ts';
import type { Document } from './document.ts';
import { fieldsOf } from './json.ts';

const VHOST_TIMEOUT_MS = 120_000;

/** The import answers 404 for a vhost that does not exist, so it is made first, as the file describes it. */
export function intoNewVhost(node: RabbitNode, vhost: string, file: Document, rest: PreparedRestore): PreparedRestore {
  const { description, tags } = fieldsOf(file.root.metadata);
  const body = JSON.stringify({
    description: typeof description === 'string' ? description : '',
    tags: tagsOf(tags).join(','),
    default_queue_type: defaultQueueType(file.root) ?? undefined,
  });
  const create = async ({ signal }: RestoreRun): Promise<void> => {
    await node.management.call({ method: 'PUT', path: ['vhosts', vhost], body, timeoutMs: VHOST_TIMEOUT_MS, signal });
  };
  const object = { section: 'vhosts', name: vhost, detail: null };
  const message = `The vhost ${JSON.stringify(vhost)} does not exist and will be created. Only Tapline's user will have permissions on it.`;
  return {
    objects: [{ ...object, action: 'CREATE' }, ...rest.objects],
    hazards: [hazard('NOTICE', 'VHOST_CREATED', message), ...rest.hazards],
    async apply(run) {
      await run.write(node.name, `create vhost ${vhost}`, () => create(run));
      // The rest ends by exporting the vhost, which reads it back.
      return [{ ...object, outcome: 'RESTORED' }, ...(await rest.apply(run))];
    },
  };
}
