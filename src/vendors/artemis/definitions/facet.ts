import { Failure } from '../../../model/failure.ts';
import { type Hazard, hazard } from '../../../model/hazard.ts';
import type { BackupFormat, DefinitionsFacet, ReportedObject, RestoreObject } from '../../../port/definitions.ts';
import type { ArtemisNode } from '../node.ts';
import { settingsDeadlock } from '../settings/deadlock.ts';
import { backupAsXml } from './broker-xml.ts';
import type { Change } from './change.ts';
import { contentsOf } from './contents.ts';
import { compare, diff } from './diff.ts';
import { readBackup, requireBackup } from './document.ts';
import { restoreHazards } from './hazards.ts';
import { objectsOf } from './objects.ts';
import { withRecords } from './owned.ts';
import { restoreNode } from './restore.ts';
import { takeBackup } from './take.ts';
import { someOf } from './wording.ts';

export const artemisFormat: BackupFormat = {
  kind: 'ARTEMIS',
  describe(text) {
    const backup = readBackup(text);
    return backup && contentsOf(backup);
  },
  objects: (text) => objectsOf(requireBackup(text)),
  asConfigFile: (text) => backupAsXml(requireBackup(text)),
};

function checkTarget(nodes: readonly string[], vhost: string | null): void {
  if (vhost !== null)
    throw new Failure('INVALID_INPUT', 'Artemis has no vhosts. Leave `vhost` out.', { field: 'vhost' });
  if (nodes.length === 0) throw new Failure('BROKER_UNREACHABLE', 'The broker has no active node.');
}

function writesAddressSetting({ section, write }: Change): boolean {
  return write !== undefined && (section === 'addressSettings' || section === 'effectiveSettings');
}

function clusterHazards(nodes: readonly string[], changes: readonly Change[]): Hazard[] {
  if (nodes.length < 2) return [];
  const rule = `Each of ${someOf(nodes)} gets all of the backup, one after another.`;
  return changes.some(({ section, action }) => section === 'queues' && action === 'CREATE')
    ? [hazard('HARMFUL', 'SEVERAL_NODES', `${rule} A queue made where it has no consumer can collect messages there.`)]
    : [hazard('NOTICE', 'SEVERAL_NODES', rule)];
}

export function artemisDefinitions(named: (node: string) => ArtemisNode): DefinitionsFacet {
  return {
    async export(nodes, vhost, owned) {
      checkTarget(nodes, vhost);
      return Buffer.from(`${JSON.stringify(await takeBackup(nodes.map(named), owned), null, 2)}\n`);
    },

    async prepare(nodes, { text, vhost, prune, force, owned }) {
      checkTarget(nodes, vhost);
      const backup = requireBackup(text);
      const plans = await Promise.all(
        nodes.map(named).map(async (node) => {
          const found = await compare(node, { backup, prune, force, owned });
          const comparison = await compare(node, { ...found, backup: withRecords(found) }, found.state);
          const changes = diff(comparison);
          const deadlock = changes.some(writesAddressSetting) ? await settingsDeadlock(node) : [];
          return { node, comparison, changes, hazards: [...restoreHazards(comparison, changes), ...deadlock] };
        }),
      );
      const on = <One extends RestoreObject>(node: ArtemisNode, object: One): One =>
        nodes.length > 1 ? { ...object, name: `${object.name} (node ${node.name})` } : object;
      const allChanges = plans.flatMap(({ changes }) => changes);
      const hazards = [...plans.flatMap((plan) => plan.hazards), ...clusterHazards(nodes, allChanges)];
      return {
        objects: plans.flatMap(({ node, changes }) => changes.map(({ write: _, ...object }) => on(node, object))),
        hazards: [...new Map(hazards.map((each) => [each.message, each])).values()],
        async apply(run) {
          const reports: ReportedObject[][] = [];
          for (const { node, comparison, changes } of plans) {
            reports.push((await restoreNode(node, comparison, changes, run)).map((object) => on(node, object)));
          }
          return reports.flat();
        },
      };
    },
  };
}
