import { statSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { extname, join } from 'node:path';
import { finished, type Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import sirv from 'sirv';

/** The same place from src/server and from dist/server. */
const BUILT = fileURLToPath(new URL('../../../dist/dashboard', import.meta.url));
const ASSET = /^\/assets\/[\w.-]{1,255}$/;

/** Only the gateway's own files run, and with Trusted Types no string can become markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

/** sirv names no charset for a script or a style. */
const TEXT_TYPES: Record<string, string> = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' };

const NOT_BUILT = 'The dashboard is not built. Run "npm run build", or use GraphiQL at /graphql.\n';

function setHeaders(response: ServerResponse, path: string): void {
  const type = TEXT_TYPES[extname(path)];
  if (type) response.setHeader('content-type', `${type}; charset=utf-8`);
  // An asset's name holds a hash of its content.
  response.setHeader('cache-control', ASSET.test(path) ? 'public, max-age=31536000, immutable' : 'no-cache');
  // sirv would leave the file open when the client goes, and let an error in reading it end the process.
  response.once('pipe', (file: Readable) => {
    file.once('error', () => response.destroy());
    finished(response, () => file.destroy());
  });
}

/**
 * Answers for the page or one of its assets, and returns false for any other path. The root is ''.
 * The page may ask only the gateway and `origins`.
 */
export function serveDashboard(
  request: IncomingMessage,
  response: ServerResponse,
  path: string,
  { directory = BUILT, origins = [] }: { directory?: string; origins?: readonly string[] } = {},
): boolean {
  const isPage = path === '';
  const isAsset = ASSET.test(path) && statSync(join(directory, path), { throwIfNoEntry: false })?.isFile();
  if (!isPage && !isAsset) return false;
  if (request.method !== 'GET' && request.method !== 'HEAD') {
    sendText(response.setHeader('allow', 'GET, HEAD'), 405, 'This is the dashboard. GraphQL is at /graphql.\n');
    return true;
  }
  const policy = `${POLICY}; ${["connect-src 'self'", ...origins].join(' ')}`;
  response.setHeader('content-security-policy', policy).setHeader('referrer-policy', 'same-origin');
  // `dev` looks at the disk for each request, so a build may come after the start. Without headers, no range is asked for.
  const files = sirv(directory, { dev: true, extensions: [], setHeaders });
  const plain = { url: isPage ? '/index.html' : path, headers: {} } as IncomingMessage;
  files(plain, response, () => sendText(response, 503, NOT_BUILT));
  return true;
}

function sendText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(text);
}
