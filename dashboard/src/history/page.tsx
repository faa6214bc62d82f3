import type { JSX } from 'preact';
import { useHasRole } from '../role.ts';
import type { PageProps } from '../routes.ts';
import { Losses } from '../tail/losses.tsx';
import { TapFrame } from '../taps/frame.tsx';
import { Empty } from '../ui/states.tsx';
import { Gaps } from './gaps.tsx';
import { Results } from './results.tsx';
import './history.css';

export function Page({ route }: PageProps<'history'>): JSX.Element {
  const { name, view, gaps } = route;
  const mayRead = useHasRole('READER');
  return (
    <TapFrame name={name} view={view}>
      {({ id }) => (
        <>
          <Losses tap={name} />
          {gaps && <Gaps tap={name} params={route} />}
          {!gaps && mayRead && <Results key={id} tap={name} params={route} />}
          {!gaps && !mayRead && <Empty>Reading messages needs the role reader.</Empty>}
        </>
      )}
    </TapFrame>
  );
}
