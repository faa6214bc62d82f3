import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Problem } from '../api/client.ts';
import type { ViewerQuery } from '../generated/graphql.ts';
import { Role } from '../role.ts';
import { subjectOf, useRoute } from '../routes.ts';
import { present } from '../ui/format.ts';
import { Loading, Notice } from '../ui/states.tsx';
import { LazyPage } from './pages.tsx';
import { Sidebar } from './sidebar.tsx';
import { SignIn } from './sign-in.tsx';
import { useSession } from './use-session.ts';

/** Without `auth` the gateway says at once who is calling, and nobody has to sign in. */
export function App(): JSX.Element {
  const { state, identify, signOut } = useSession();
  if (!state) return <Loading />;
  const { viewer, problem } = state;
  if (!viewer) return <SignIn problem={problem} onAttempt={identify} />;
  return (
    <Role.Provider value={viewer.role}>
      <Shell viewer={viewer} problem={problem} onSignOut={signOut} />
    </Role.Provider>
  );
}

function Shell({ viewer, problem, onSignOut }: ViewerQuery & { problem?: Problem; onSignOut(): void }): JSX.Element {
  const route = useRoute();
  const subject = subjectOf(route);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = present(route.view !== 'overview' && (route.name || route.view), 'Tapline').join(' · ');
    // As after a page load, Tab goes on from the new content, unless the user is already in it.
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [subject]);
  return (
    <div class="shell">
      <Sidebar route={route} viewer={viewer} onSignOut={onSignOut} />
      <main key={subject} ref={main} tabIndex={-1}>
        {problem && <Notice tone="bad">{problem.message} What this page shows may be out of date.</Notice>}
        <LazyPage route={route} />
      </main>
    </div>
  );
}
