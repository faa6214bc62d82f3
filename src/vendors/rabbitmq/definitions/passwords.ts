import { createHash } from 'node:crypto';
import type { Fields } from './json.ts';

const SALT_BYTES = 4;
const ALGORITHM_OF_DIGEST_BYTES = new Map([
  [16, 'md5'],
  [32, 'sha256'],
  [64, 'sha512'],
]);

/** RabbitMQ's own hashes are a salt, then the digest of the salt and the password. */
function algorithmOf(hash: Buffer): string | undefined {
  return ALGORITHM_OF_DIGEST_BYTES.get(hash.length - SALT_BYTES);
}

/** Whether the password would log in as this user. */
export function hasPassword(user: Fields, password: string): boolean {
  if (typeof user.password === 'string') return user.password === password;
  const hash = Buffer.from(String(user.password_hash ?? ''), 'base64');
  const algorithm = algorithmOf(hash);
  // With no algorithm named, the broker picks one by its settings and the file's version.
  if (!algorithm || user.hashing_algorithm !== `rabbit_password_hashing_${algorithm}`) return false;
  const digest = createHash(algorithm).update(hash.subarray(0, SALT_BYTES)).update(password).digest();
  return digest.equals(hash.subarray(SALT_BYTES));
}

export function samePassword(wanted: Fields, live: Fields): boolean {
  if (typeof wanted.password === 'string') return hasPassword(live, wanted.password);
  if ((wanted.password_hash ?? '') !== (live.password_hash ?? '')) return false;
  return !wanted.password_hash || (wanted.hashing_algorithm ?? live.hashing_algorithm) === live.hashing_algorithm;
}

/** Why importing this user would fail or leave an account that nobody can use, or null. */
export function whyPasswordUnusable(user: Fields): string | null {
  const { password, password_hash: hash, hashing_algorithm: algorithm } = user;
  if (password !== undefined) {
    if (hash !== undefined) return 'has both "password" and "password_hash"';
    return typeof password === 'string' ? null : 'has a "password" that is not text';
  }
  if (typeof hash !== 'string') return 'has no "password" or "password_hash", so the import would blank its password';
  const isOwnAlgorithm = /^rabbit_password_hashing_(?:md5|sha256|sha512)$/.test(
    String(algorithm ?? 'rabbit_password_hashing_sha256'),
  );
  const isHash = /^[A-Za-z0-9+/]+=*$/.test(hash) && (!isOwnAlgorithm || algorithmOf(Buffer.from(hash, 'base64')));
  return hash === '' || isHash ? null : 'has a "password_hash" that is redacted or is no hash';
}

export function hasPlaceholderPassword({ password }: Fields): boolean {
  return typeof password === 'string' && /^(?:\$[A-Z_][A-Z0-9_]*|\$\{.+\}|\{\{.+\}\}|\*{3,})$/.test(password);
}
