import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { remember } from '../../model/memo.ts';
import { EXAMPLES } from './examples.ts';

/** The page holds all that it needs, and the browser is told to fetch nothing else. */
const POLICY = [
  "default-src 'none'",
  "script-src 'unsafe-inline' blob:",
  "style-src 'unsafe-inline'",
  'img-src data:',
  'font-src data:',
  'worker-src blob:',
  "connect-src 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

const VIEWS_EXAMPLE = `# Put your token in the field at the top of the page.
# Then the explorer on the left lists the views, each as a query and a subscription.
{ __typename }
`;

/** Both pages have one origin, and each would open with the tabs of the other. */
const OWN_STORAGE = "<script>Object.defineProperty(window, 'localStorage', { value: sessionStorage });</script>";

/**
 * The dashboard's link copies all its session storage, of which a refresh token has no place here. The dashboard renews
 * the access token while it hears that this page is in view, and tells of each new one and of a sign-out.
 */
const DASHBOARD_SESSION = `<script>{
  for (const key of Object.keys(sessionStorage))
    if (!/^(tapline:(token|views-token|channel)$|graphiql:)/.test(key)) sessionStorage.removeItem(key);
  if (sessionStorage['tapline:channel']) {
    const channel = new BroadcastChannel(sessionStorage['tapline:channel']);
    channel.onmessage = ({ data: { token } }) => {
      if (token) sessionStorage['tapline:token'] = token;
      if (token !== null) return;
      for (const key of ['tapline:token', 'tapline:channel']) sessionStorage.removeItem(key);
      // This ends its subscriptions, and clears their results.
      location.reload();
    };
    const tell = () => document.hidden || channel.postMessage('used');
    setInterval(tell, 2000);
    addEventListener('visibilitychange', tell);
  }
}</script>`;

/** Two faults of this GraphiQL, as seen in Chromium. */
const repairs = (firstQuery: string | undefined): string =>
  // A tab jumps from under the pointer when it is pressed, so the first click misses.
  '<style>.graphiql-tab { transform: none !important; }</style>' +
  // A second visit opens on a new, empty tab unless a query was edited in the first.
  `<script>localStorage['graphiql:query'] ??= ${JSON.stringify(firstQuery)};</script>`;

/** GraphiQL's headers belong to one of its tabs. This token goes with every request that has no other. */
const tokenField = (key: string): string => `
<style>
  #tapline-token { position: absolute; top: 0; box-sizing: border-box; width: 100%; height: 30px; padding: 0 16px; border: 0; border-bottom: 1px solid #8884; }
  #root { box-sizing: border-box; padding-top: 30px; }
</style>
<script>{
  const send = fetch;
  window.fetch = (url, options) => {
    const [headers, token] = [new Headers(options?.headers), sessionStorage['${key}']];
    if (token && !headers.has('authorization')) headers.set('authorization', 'Bearer ' + token);
    return send(url, { ...options, headers });
  };
  addEventListener('DOMContentLoaded', () => {
    const label = 'Access token for all tabs';
    const field = Object.assign(document.createElement('input'), { id: 'tapline-token', type: 'password', autocomplete: 'off', pattern: '[ -~]*' });
    Object.assign(field, { ariaLabel: label, placeholder: label + ', if the gateway needs one', value: sessionStorage['${key}'] ?? '' });
    field.onchange = () => {
      if (!field.reportValidity()) return;
      sessionStorage['${key}'] = field.value.trim().replace(/^Bearer /i, '');
      // A typed token is not the dashboard's to replace.
      if ('${key}' === 'tapline:token') sessionStorage.removeItem('tapline:channel');
      // The schema is read only at the start.
      location.reload();
    };
    document.body.prepend(field);
  });
}</script>`;

interface Page {
  plain: Buffer;
  gzipped: Buffer;
}

/** 9 MB, so it is loaded when somebody first asks. */
const pageOf = remember(render);

export function wantsGraphiql({ method, headers }: IncomingMessage): boolean {
  return method === 'GET' && (headers.accept ?? '').includes('text/html');
}

export async function sendGraphiql(
  request: IncomingMessage,
  response: ServerResponse,
  isForViews: boolean,
): Promise<void> {
  const { plain, gzipped } = await pageOf(isForViews);
  const takesGzip = /\bgzip\b/.test(String(request.headers['accept-encoding']));
  response.writeHead(200, {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': POLICY,
    vary: 'Accept, Accept-Encoding',
    ...(takesGzip && { 'content-encoding': 'gzip' }),
  });
  response.end(takesGzip ? gzipped : plain);
}

async function render(isForViews: boolean): Promise<Page> {
  const queries = isForViews ? [VIEWS_EXAMPLE] : EXAMPLES.map(({ query }) => query);
  // The operators' page shares the dashboard's key.
  const tokenKey = isForViews ? 'tapline:views-token' : 'tapline:token';
  const { renderGraphiQL } = await import('@graphql-yoga/render-graphiql');
  const plain = Buffer.from(
    renderGraphiQL({
      title: 'Tapline',
      defaultTabs: queries.map((query) => ({ query })),
      // Unlike a browser's WebSocket, SSE carries what is in the headers editor.
      subscriptionsProtocol: 'GRAPHQL_SSE',
      // A token stays out of the browser's storage unless its owner switches this on.
      shouldPersistHeaders: false,
    }).replace(
      '<title>',
      () => `${isForViews ? OWN_STORAGE : DASHBOARD_SESSION}${repairs(queries[0])}${tokenField(tokenKey)}<title>`,
    ),
  );
  return { plain, gzipped: await promisify(gzip)(plain) };
}
