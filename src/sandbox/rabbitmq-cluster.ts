import { Group } from './group.ts';
import { startPortMapper } from './rabbitmq/native.ts';
import { type RabbitMqOptions, type RabbitMqServer, rabbitMqVersionOf, startRabbitMq } from './rabbitmq.ts';
import { freePort, newPassword } from './server.ts';

export interface RabbitMqCluster {
  nodes: RabbitMqServer[];
  destroy(): Promise<void>;
}

/** With fewer, the rest have no majority once one is down, and take no change of definitions. */
const SIZE = 3;

/** Three nodes of one cluster. They reach each other over loopback, so they always run natively. */
export function startRabbitMqCluster(
  options: Omit<RabbitMqOptions, 'cluster' | 'runtime'> = {},
): Promise<RabbitMqCluster> {
  return Group.form(async (group) => {
    const portMapperPort = await freePort();
    await group.add(startPortMapper(rabbitMqVersionOf(options), portMapperPort, options));
    const names = Array.from({ length: SIZE }, (_, index) => `node${index + 1}@localhost`);
    const admin = { username: 'admin', password: newPassword() };
    const shared = { admin, cookie: newPassword(), portMapperPort };
    const nodes: RabbitMqServer[] = [];
    // One after the other, each knowing only those before it: nodes that start together may form two clusters.
    for (const [index, name] of names.entries()) {
      const cluster = { ...shared, name, names: names.slice(0, index + 1) };
      nodes.push(await group.add(startRabbitMq({ ...options, runtime: 'native', cluster })));
    }
    return { nodes, destroy: () => group.destroy() };
  });
}
