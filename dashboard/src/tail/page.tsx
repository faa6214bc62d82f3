import type { JSX } from 'preact';
import { useHasRole } from '../role.ts';
import type { PageProps } from '../routes.ts';
import { TapFrame } from '../taps/frame.tsx';
import { Empty } from '../ui/states.tsx';
import { LiveTail } from './live-tail.tsx';
import { Losses } from './losses.tsx';

export function Page({ route: { name, view, q = '', open } }: PageProps<'tap'>): JSX.Element {
  const mayRead = useHasRole('READER');
  return (
    <TapFrame name={name} view={view}>
      {({ id, status, generation }) => (
        <>
          <Losses tap={name} />
          {mayRead ? (
            <LiveTail key={id} tap={name} runsAs={status.state === 'STOPPED' ? null : generation} q={q} open={open} />
          ) : (
            <Empty>Reading messages needs the role reader.</Empty>
          )}
        </>
      )}
    </TapFrame>
  );
}
