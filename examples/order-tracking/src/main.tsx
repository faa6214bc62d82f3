import { ApolloProvider } from '@apollo/client/react';
import { UserManager } from 'oidc-client-ts';
import { createRoot } from 'react-dom/client';
import { clientFor } from './client.ts';
import { Orders } from './orders.tsx';

const users = new UserManager({
  authority: import.meta.env.VITE_ISSUER,
  client_id: 'order-tracking',
  redirect_uri: `${location.origin}/`,
  scope: 'openid orders',
  prompt: 'login',
  automaticSilentRenew: false,
});

if (new URLSearchParams(location.search).has('code')) {
  await users.signinRedirectCallback();
  history.replaceState(null, '', '/');
}
const user = await users.getUser();

createRoot(document.getElementById('root') as HTMLElement).render(
  user && !user.expired ? (
    <ApolloProvider client={clientFor(import.meta.env.VITE_VIEWS, user.access_token)}>
      <h1>Orders of {user.profile.sub}</h1>
      <button type="button" onClick={() => users.removeUser().then(() => location.reload())}>
        Sign out
      </button>
      <Orders />
    </ApolloProvider>
  ) : (
    <button type="button" onClick={() => users.signinRedirect()}>
      Sign in
    </button>
  ),
);
