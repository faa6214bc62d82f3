import { useEffect, useRef, useState } from 'preact/hooks';
import { type Answer, type Problem, request } from '../api/client.ts';
import { forgetSession, hasToken, providerInUse, sessionEvents } from '../api/session.ts';
import { refreshQueries, reportSilence } from '../api/use-query.ts';
import { graphql } from '../generated/gql.ts';
import type { ViewerQuery } from '../generated/graphql.ts';

const Viewer = graphql(`query Viewer { viewer { id role } }`);

const CHECK_MS = 3000;
/** This query asks neither a broker nor the store, so a gateway that takes longer is hung. */
const PATIENCE_MS = 5000;

const oidc = (): Promise<typeof import('../api/oidc.ts')> => import('../api/oidc.ts');

async function renew(when: 'now' | 'ifDue'): Promise<boolean> {
  if (!providerInUse()) return false;
  return oidc().then(
    (module) => module.renew(when),
    () => false,
  );
}

async function askGateway(): Promise<Answer<ViewerQuery>> {
  const ask = (): Promise<Answer<ViewerQuery>> => request(Viewer, {}, undefined, PATIENCE_MS);
  const answer = await ask();
  return answer.problem?.code === 'UNAUTHENTICATED' && (await renew('now')) ? ask() : answer;
}

/** Why the provider's answer in the address, if there is one, gave no token. */
async function takeProviderAnswer(): Promise<Problem | undefined> {
  const provider = providerInUse();
  if (!provider || !new URLSearchParams(location.search).has('state')) return;
  try {
    await (await oidc()).finishSignIn(provider);
  } catch (error) {
    return {
      code: 'UNAUTHENTICATED',
      message: `The sign-in with ${provider.label} failed: ${(error as Error).message}`,
    };
  }
}

export interface Session {
  /** Undefined until the gateway has first been asked. Without `viewer`, `problem` says why nobody is signed in. */
  state?: { viewer?: ViewerQuery['viewer']; problem?: Problem };
  identify(): Promise<void>;
  signOut(): void;
}

/** Keeps asking the gateway who is calling, which also finds a changed role and a gateway that hangs. */
export function useSession(): Session {
  const [state, setState] = useState<Session['state']>();
  const last = useRef(state);
  const running = useRef<Promise<void> | undefined>(undefined);

  function show(next: NonNullable<Session['state']>): void {
    if (JSON.stringify(next) !== JSON.stringify(last.current)) setState(next);
    last.current = next;
  }

  function signOut(problem?: Problem): void {
    forgetSession();
    show({ problem });
  }

  async function check(): Promise<void> {
    const hadToken = hasToken();
    const { data, problem } = await askGateway();
    if (hadToken && !hasToken()) return;
    const { viewer, problem: before } = last.current ?? {};
    if (data) {
      if (viewer && (before || viewer.role !== data.viewer.role)) refreshQueries();
      void renew('ifDue');
      return show({ viewer: data.viewer });
    }
    if (problem?.code === 'UNAUTHENTICATED' || problem?.code === 'FORBIDDEN') {
      const message = `The gateway refused the token. ${problem.message}`;
      return signOut(hadToken ? { code: 'UNAUTHENTICATED', message } : undefined);
    }
    if (problem?.code === 'NO_ANSWER') reportSilence();
    show({ viewer, problem });
  }

  function identify(): Promise<void> {
    running.current ??= check().finally(() => {
      running.current = undefined;
    });
    return running.current;
  }

  useEffect(() => {
    const again = (): void => {
      const { viewer, problem } = last.current ?? {};
      if (viewer || (problem && problem.code !== 'UNAUTHENTICATED')) void identify();
    };
    const whileVisible = (): void => void (document.hidden || again());
    // A stream is refused when the token that opened it expires, although the tab may have a newer one.
    sessionEvents.addEventListener('refused', again);
    // This tab is hidden then, and makes no checks.
    sessionEvents.addEventListener('used', () => void renew('ifDue'));
    addEventListener('visibilitychange', whileVisible);
    setInterval(whileVisible, CHECK_MS);
    void takeProviderAnswer().then((problem) => (problem ? signOut(problem) : identify()));
  }, []);

  return { state, identify, signOut: () => signOut() };
}
