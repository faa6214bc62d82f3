import type { JSX } from 'preact';
import { StateBadge } from '../ui/badge.tsx';
import { present, words } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { Notice } from '../ui/states.tsx';
import type { Broker } from './use-brokers.ts';

const VENDORS: Record<Broker['kind'], string> = { ARTEMIS: 'Artemis', RABBITMQ: 'RabbitMQ' };

export function Health({ broker }: { broker: Broker }): JSX.Element {
  const nodes = broker.brokerNodes.map(({ name, active, health }) => {
    const notes = present(active === false && 'standby', health.state !== 'UP' && words(health.state));
    return notes.length > 0 ? `${name} (${notes.join(', ')})` : name;
  });
  return (
    <>
      <StateBadge state={broker.state} />
      <span class="muted grow">
        {VENDORS[broker.kind]} {broker.version} · {nodes.length === 1 ? 'node' : 'nodes'} {nodes.join(', ')}
      </span>
    </>
  );
}

export function Troubles({ broker: { health, warnings } }: { broker: Broker }): JSX.Element {
  return (
    <>
      {present(health.detail, ...warnings).map((text) => (
        <Notice key={text} tone="warn">
          <Prose text={text} />
        </Notice>
      ))}
    </>
  );
}
