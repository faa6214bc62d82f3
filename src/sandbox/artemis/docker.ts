import { containerInstance } from '../docker.ts';
import type { Workspace } from '../workspace.ts';
import { hasArchive } from './downloads.ts';
import type { Broker, BrokerPlan } from './plan.ts';

const INSTANCE = '/var/lib/artemis-instance';

/** The official image creates an instance at its first start, then copies etc-override/ over that instance's etc/. */
export async function dockerBroker(workspace: Workspace, plan: BrokerPlan): Promise<Broker> {
  const files = await plan.renderEtc({ etc: `${INSTANCE}/etc`, host: '0.0.0.0', flavour: 'distribution' });
  const container = await containerInstance({
    label: plan.label,
    // The images moved when Artemis became a project of its own.
    image: `${hasArchive(plan.version) ? 'apache/activemq-artemis' : 'apache/artemis'}:${plan.version}`,
    ports: [plan.settings.port, plan.settings.managementPort],
    environment: { EXTRA_ARGS: '--no-autotune --nio --java-memory 1G' },
    command: ['run'],
    files: Object.fromEntries(
      Object.entries(files).map(([file, content]) => [`${INSTANCE}/etc-override/${file}`, content]),
    ),
    probe: plan.probe,
  });
  return {
    ...container,
    brokerXml: files['broker.xml'],
    writeBrokerXml: (xml) => container.writeFile(`${INSTANCE}/etc/broker.xml`, xml),
    destroy: () => container.destroy().finally(workspace.destroy),
  };
}
