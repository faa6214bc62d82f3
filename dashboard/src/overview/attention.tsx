import type { JSX } from 'preact';
import type { Broker } from '../brokers/use-brokers.ts';
import { useHasRole } from '../role.ts';
import { toneOf } from '../ui/badge.tsx';
import { words } from '../ui/format.ts';
import { Prose } from '../ui/prose.tsx';
import { GapItems } from './gaps.tsx';
import { Item } from './item.tsx';
import { BackupItems, JobItems } from './jobs.tsx';
import { OwnedItems } from './owned.tsx';
import { QueueItems } from './queues.tsx';

export function Attention({ brokers }: { brokers: readonly Broker[] }): JSX.Element {
  const [isOperator, isAdmin] = [useHasRole('OPERATOR'), useHasRole('ADMIN')];
  return (
    <section class="card stack" aria-label="Needs attention">
      <h2>Needs attention</h2>
      <ul class="attention">
        {brokers
          .filter(({ health }) => health.state !== 'UP')
          .map(({ name, health }) => (
            <Item
              key={name}
              label={words(health.state)}
              tone={toneOf(health.state)}
              subject={`broker ${name}`}
              to={{ view: 'broker', name }}
            >
              <Prose text={health.detail ?? ''} />
            </Item>
          ))}
        <OwnedItems />
        <GapItems />
        {isOperator && <JobItems />}
        {isAdmin && <BackupItems />}
        {brokers.map(({ name }) => (
          <QueueItems key={name} broker={name} />
        ))}
      </ul>
      <p class="all-well muted">Nothing{isAdmin ? '' : ' that your role may see'}.</p>
    </section>
  );
}
