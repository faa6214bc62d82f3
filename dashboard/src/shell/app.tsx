import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { type Answer, request } from '../api/client.ts';
import { hasToken, sessionEvents, setToken } from '../api/session.ts';
import { graphql } from '../generated/gql.ts';
import type { ViewerQuery } from '../generated/graphql.ts';
import { Role } from '../role.ts';
import { subjectOf, useRoute } from '../routes.ts';
import { Loading } from '../ui/states.tsx';
import { LazyPage } from './pages.tsx';
import { Sidebar } from './sidebar.tsx';
import { SignIn } from './sign-in.tsx';

const Viewer = graphql(`query Viewer { viewer { id role } }`);

const REFUSED: Answer<never> = {
  problem: { code: 'UNAUTHENTICATED', message: 'The gateway refused the token: it is unknown, expired or withdrawn.' },
};

/** Asks the gateway who is calling. Without `auth` it answers at once, and nobody has to sign in. */
export function App(): JSX.Element {
  const [session, setSession] = useState<Answer<ViewerQuery>>();

  async function identify(): Promise<void> {
    const answer = await request(Viewer, {});
    if (answer.problem?.code !== 'UNAUTHENTICATED') setSession(answer);
  }

  function signOut(reason: Answer<never>): void {
    setToken(null);
    setSession(reason);
  }

  useEffect(() => {
    // Several requests may be refused together, and only the first finds the token.
    sessionEvents.addEventListener('refused', () =>
      hasToken() ? signOut(REFUSED) : setSession((last) => (last === REFUSED ? last : {})),
    );
    void identify();
  }, []);

  if (!session) return <Loading />;
  if (!session.data) return <SignIn problem={session.problem} onAttempt={identify} />;
  return (
    <Role.Provider value={session.data.viewer.role}>
      <Shell viewer={session.data.viewer} onSignOut={() => signOut({})} />
    </Role.Provider>
  );
}

function Shell({ viewer, onSignOut }: ViewerQuery & { onSignOut(): void }): JSX.Element {
  const route = useRoute();
  const subject = subjectOf(route);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = route.view === 'overview' ? 'Tapline' : `${route.name ?? route.view} · Tapline`;
    // As after a page load, Tab goes on from the new content, unless the user is already in it.
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [subject]);
  return (
    <div class="shell">
      <Sidebar route={route} viewer={viewer} onSignOut={onSignOut} />
      <main key={subject} ref={main} tabIndex={-1}>
        <LazyPage route={route} />
      </main>
    </div>
  );
}
