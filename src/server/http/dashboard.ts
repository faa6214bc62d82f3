import { readdir, readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The same place from src/server and from dist/server. */
const BUILT = fileURLToPath(new URL('../../../dist/dashboard', import.meta.url));
const ASSETS = '/assets/';

/** Only the gateway's own files run, and with Trusted Types no string can become markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

const NOT_BUILT = 'The dashboard is not built. Run "npm run build", or use GraphiQL at /graphql.\n';

/** Answers for the page or one of its assets, and resolves with false for any other path. The root is ''. */
export async function serveDashboard(
  request: IncomingMessage,
  response: ServerResponse,
  path: string,
  directory: string = BUILT,
): Promise<boolean> {
  const isPage = path === '';
  const file = isPage ? join(directory, 'index.html') : await assetAt(directory, path);
  if (file === undefined) return false;
  if (request.method !== 'GET' && request.method !== 'HEAD') {
    sendText(response.setHeader('allow', 'GET, HEAD'), 405, 'This is the dashboard. GraphQL is at /graphql.\n');
    return true;
  }
  const content = await readFile(file).catch(undefinedIfMissing);
  if (content === undefined) {
    sendText(response, 503, NOT_BUILT);
    return true;
  }
  response.writeHead(200, {
    'content-type': CONTENT_TYPES[extname(file)] ?? 'application/octet-stream',
    'content-length': content.length,
    // An asset's name holds a hash of its content.
    'cache-control': isPage ? 'no-cache' : 'public, max-age=31536000, immutable',
    'content-security-policy': POLICY,
    'referrer-policy': 'same-origin',
  });
  response.end(content);
  return true;
}

/** The name comes from the directory's listing, so no request can spell a way out of it. */
async function assetAt(directory: string, path: string): Promise<string | undefined> {
  if (!path.startsWith(ASSETS)) return;
  const entries = await readdir(join(directory, ASSETS), { withFileTypes: true }).catch(undefinedIfMissing);
  const asset = entries?.find((entry) => entry.isFile() && ASSETS + entry.name === path);
  return asset && join(directory, ASSETS, asset.name);
}

function undefinedIfMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

function sendText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(text);
}
