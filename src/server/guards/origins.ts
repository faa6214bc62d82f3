import type { IncomingHttpHeaders } from 'node:http';
import { Failure } from '../../model/failure.ts';
import { bareHost, isLoopback } from '../../model/host.ts';
import type { ListenSettings } from '../../model/settings.ts';

/** What proxies, load balancers, tunnels and CDNs add to a request. Browsers and client libraries send none of them. */
const PROXY_HEADER = new RegExp(
  [
    '^(via|cdn-loop|cf-ray|x-arr-log-id|x-azure-ref|x-varnish)$',
    'forwarded',
    '(^|-)(real|client|connecting|originating|remote|user|proxyuser)-?(ip|ipv6|addr)$',
    '^(x-original|x-envoy|tailscale)-',
  ].join('|'),
);

/** Where the handler is mounted in another server, that may listen on any address. */
export function refusalOfPeer(address: string | undefined, listen: ListenSettings): Failure | undefined {
  if (listen.allowsProxies || isLoopback(address?.replace(/^::ffff:/, '') ?? '')) return;
  return new Failure(
    'FORBIDDEN',
    'Without auth every caller is an admin, so only this machine may call. Add auth to the configuration.',
  );
}

/** A proxy on this machine makes the whole network look like loopback. */
export function refusalOfProxy(headers: IncomingHttpHeaders, listen: ListenSettings): Failure | undefined {
  if (listen.allowsProxies) return;
  const header = Object.keys(headers).find((name) => PROXY_HEADER.test(name.replaceAll('_', '-')));
  if (header === undefined) return;
  return new Failure(
    'FORBIDDEN',
    `The header ${header} says that this request came through a proxy, and without auth every caller is an admin. Add auth to the configuration and restart, or call the gateway directly.`,
  );
}

/** Against DNS rebinding: a page whose own name was pointed at the gateway still sends that name. */
export function refusalOfHost({ host }: IncomingHttpHeaders, listen: ListenSettings): Failure | undefined {
  const [, name] = /^(\[[\da-f:.]+\]|[\w.-]+)(?::\d{1,5})?$/i.exec(host ?? '') ?? [];
  if (name === undefined || !URL.canParse(`http://${host}`)) {
    return new Failure('FORBIDDEN', 'The Host header is missing or malformed.');
  }
  if (isLoopback(name) || bareHost(name) === listen.host || allows(listen.allowedHosts, bareHost(name))) return;
  return new Failure('FORBIDDEN', `The gateway does not answer to the name ${name}. Add it to listen.allowedHosts.`);
}

/** Against other sites' pages. Programs send neither Origin nor Sec-Fetch-Site, and pass. */
export function refusalOfOrigin(headers: IncomingHttpHeaders, listen: ListenSettings): Failure | undefined {
  const { origin, host, 'sec-fetch-site': site } = headers;
  // A browser leaves Origin out of the GET that an image or a link makes.
  const isAllowed =
    origin === undefined
      ? site !== 'cross-site' && site !== 'same-site'
      : isSameOrigin(origin, host) || allows(listen.allowedOrigins, origin);
  if (isAllowed) return;
  return new Failure('FORBIDDEN', 'Pages of this origin may not call the gateway. Add it to listen.allowedOrigins.');
}

export function corsHeaders(headers: IncomingHttpHeaders, listen: ListenSettings): Record<string, string> {
  const { origin, 'access-control-request-headers': requested } = headers;
  if (origin === undefined || !allows(listen.allowedOrigins, origin)) return { vary: 'Origin' };
  return {
    vary: 'Origin, Access-Control-Request-Headers',
    'access-control-allow-origin': origin,
    'access-control-allow-methods': 'GET, POST',
    'access-control-allow-headers': requested ?? 'authorization, content-type',
    'access-control-max-age': '600',
  };
}

/** The scheme is not compared, because a proxy in front may have ended TLS. */
function isSameOrigin(origin: string, host: string | undefined): boolean {
  const [scheme] = /^https?:\/\//.exec(origin) ?? [];
  return scheme !== undefined && URL.canParse(scheme + host) && new URL(scheme + host).origin === origin;
}

function allows(list: readonly string[], value: string): boolean {
  return list.includes('*') || list.includes(value);
}
