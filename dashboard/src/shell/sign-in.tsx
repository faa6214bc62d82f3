import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Problem } from '../api/client.ts';
import { forgetSession, setToken } from '../api/session.ts';
import logo from '../logo.svg';
import { Prose } from '../ui/prose.tsx';
import { Notice } from '../ui/states.tsx';
import { Providers } from './providers.tsx';

interface Props {
  /** Why the last attempt failed. */
  problem?: Problem;
  onAttempt(): Promise<void>;
}

export function SignIn({ problem, onAttempt }: Props): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const [isBusy, setBusy] = useState(false);
  useLayoutEffect(() => field.current?.focus(), []);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    const token = field.current?.value.trim().replace(/^Bearer /i, '');
    if (token) {
      forgetSession();
      setToken(token);
    }
    setBusy(true);
    await onAttempt();
    setBusy(false);
  }

  // A gateway that gave no verdict may not want a token at all.
  const wantsToken = problem === undefined || problem.code === 'UNAUTHENTICATED';
  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <h1 class="brand">
          <img src={logo} alt="" /> Tapline
        </h1>
        {problem && (
          <Notice tone="bad">
            <Prose text={problem.message} />
          </Notice>
        )}
        {wantsToken && <Providers />}
        <label>
          Access token
          <input
            ref={field}
            type="password"
            autocomplete="off"
            required={wantsToken}
            pattern="[ -~]*"
            title="A token has only ASCII characters."
          />
        </label>
        <button type="submit" class="primary" disabled={isBusy}>
          {wantsToken ? 'Sign in' : 'Try again'}
        </button>
        <p class="muted">
          A static token from the gateway's configuration, or a JWT from your issuer. It is kept until this tab closes.
        </p>
      </form>
    </main>
  );
}
