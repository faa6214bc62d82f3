import type { JSX } from 'preact';
import { useHasRole } from '../role.ts';
import { hrefOf, type PageProps } from '../routes.ts';
import { Empty } from '../ui/states.tsx';
import { Entry } from './entry.tsx';

export function Page({ route: { name, cursor } }: PageProps<'message'>): JSX.Element {
  const mayRead = useHasRole('READER');
  return (
    <>
      <header class="row">
        <h1>Message</h1>
        <span class="muted grow">
          in the <a href={hrefOf({ view: 'history', name })}>history of {name}</a>
        </span>
      </header>
      <section class="card stack own-message" aria-label="Message">
        <h2 class="unseen">Contents</h2>
        {mayRead ? <Entry tap={name} cursor={cursor} /> : <Empty>Reading messages needs the role reader.</Empty>}
      </section>
    </>
  );
}
