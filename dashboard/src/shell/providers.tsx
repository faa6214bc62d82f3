import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Provider } from '../api/session.ts';
import { Notice } from '../ui/states.tsx';

/** A button for each OIDC provider that the gateway's configuration gives the dashboard. */
export function Providers(): JSX.Element {
  const [providers, setProviders] = useState<Provider[]>([]);
  const [failure, setFailure] = useState<string>();
  useEffect(() => {
    fetch('sign-in')
      .then((response) => response.json())
      .then(({ providers }) => setProviders([...providers]))
      .catch(() => setFailure('The other ways to sign in could not be read. Reload to try again.'));
  }, []);

  async function start(provider: Provider): Promise<void> {
    try {
      await (await import('../api/oidc.ts')).startSignIn(provider);
    } catch (error) {
      setFailure(`The sign-in with ${provider.label} could not start: ${(error as Error).message}`);
    }
  }

  return (
    <>
      {failure && <Notice tone="bad">{failure}</Notice>}
      {providers.map((provider) => (
        <button key={provider.issuer} type="button" class="primary clip" onClick={() => start(provider)}>
          Sign in with {provider.label}
        </button>
      ))}
    </>
  );
}
