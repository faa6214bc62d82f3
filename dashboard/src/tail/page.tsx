import type { JSX } from 'preact';
import { useHasRole } from '../role.ts';
import type { PageProps } from '../routes.ts';
import { TapFrame } from '../taps/frame.tsx';
import { Empty } from '../ui/states.tsx';
import { LiveTail } from './live-tail.tsx';

export function Page({ route: { name, view } }: PageProps<'tap'>): JSX.Element {
  const mayRead = useHasRole('READER');
  return (
    <TapFrame name={name} view={view}>
      {(tap) =>
        mayRead ? (
          <LiveTail key={tap.id} tap={name} runsAs={tap.status.state === 'STOPPED' ? null : tap.generation} />
        ) : (
          <Empty>Reading messages needs the role reader.</Empty>
        )
      }
    </TapFrame>
  );
}
