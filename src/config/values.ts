import { X509Certificate } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { z } from 'zod';
import { parseDuration } from '../model/duration.ts';
import { Failure } from '../model/failure.ts';
import { bareHost, isTamperProof } from '../model/host.ts';
import type { TextFile } from '../model/settings.ts';
import { parseSize } from './size.ts';

/**
 * A single value, read from its text: a file gives every value as text, and so does the environment.
 * `read` returns undefined for a wrong value, or throws a Failure that says more.
 */
function scalar<T>(expected: string, read: (text: string) => T | undefined): z.ZodType<T> {
  return z.union([z.string(), z.number()], { error: `expected ${expected}` }).transform((given, context) => {
    let message = `expected ${expected}`;
    try {
      const value = read(String(given));
      if (value !== undefined) return value;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      message = error.message.charAt(0).toLowerCase() + error.message.slice(1).replace(/\.$/, '');
    }
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  });
}

/** For an unknown key, the issue's message is the list of the known ones. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape).join(', ');
  return z.strictObject(shape, {
    error: ({ code }) => (code === 'unrecognized_keys' ? keys : `expected a mapping with keys among ${keys}`),
  });
}

export function matching(expected: string, pattern: RegExp): z.ZodType<string> {
  return scalar(expected, (text) => (pattern.test(text) ? text : undefined));
}

function within(value: number, least: number, most: number): number | undefined {
  return value >= least && value <= most ? value : undefined;
}

export function oneOf<const T extends string>(choices: readonly T[]): z.ZodType<T> {
  return scalar(`one of ${choices.join(', ')}`, (text) => choices.find((each) => each === text.trim().toLowerCase()));
}

export function integer(least: number, most: number): z.ZodType<number> {
  return scalar(`a whole number from ${least} to ${most}`, (text) =>
    /^\s*\d+(\.0+)?\s*$/.test(text) ? within(Number(text), least, most) : undefined,
  );
}

export function duration(least: string, most: string): z.ZodType<number> {
  return scalar(`a duration from ${least} to ${most}`, (text) =>
    within(parseDuration(text), parseDuration(least), parseDuration(most)),
  );
}

export function size(least: string, most: string): z.ZodType<number> {
  return scalar(`a size from ${least} to ${most}`, (text) =>
    within(parseSize(text), parseSize(least), parseSize(most)),
  );
}

export const password = matching('a password that is not empty', /./s);
export const name = matching(
  'a name of up to 200 characters, without control characters or blanks at its ends',
  /^(?!\s)[^\p{Cc}\p{Cs}\p{Zl}\p{Zp}]{1,200}(?<!\s)$/u,
);
export const pattern = matching('text without control characters', /^\P{Cc}+$/u);
export const addressPattern = matching(
  'an address, or a pattern in which * and # are whole words, such as billing.# or plant/+/temp',
  /^(?!.*[\p{L}\p{N}_*#-][*#]|.*[*#][\p{L}\p{N}_-])\P{Cc}+$/su,
);
export const username = matching('a user name without colons or control characters', /^[^:\p{Cc}]+$/u);
export const installationId = matching('8 lower-case letters and digits', /^[\da-z]{8}$/);
export const token = matching('a token of ASCII letters, digits and punctuation, without blanks', /^[!-~]+$/);

export const hex256 = scalar('64 hexadecimal digits', (text) =>
  /^[\da-f]{64}$/i.test(text.trim()) ? Buffer.from(text.trim(), 'hex') : undefined,
);

function readHost(text: string): string | undefined {
  const host = bareHost(text.trim());
  return isIP(host) || /^[\w-]+(\.[\w-]+)*$/.test(host) ? host : undefined;
}

export const host = scalar('a host name or IP address, without a scheme or port', readHost);
export const allowedHost = scalar('a host name or IP address without a scheme or port, or "*"', (text) =>
  text === '*' ? text : readHost(text),
);

function readUrl(text: string, schemes: readonly string[]): URL | undefined {
  // Checked on the text, since a password with a # or / in it makes a URL that parses without credentials.
  if (text.includes('@')) {
    throw new Failure(
      'INVALID_INPUT',
      "Expected a URL without credentials; they go in the broker's username and password.",
    );
  }
  if (/[\s\p{Cc}]/u.test(text.trim()) || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  return schemes.includes(url.protocol.slice(0, -1)) && url.hostname !== '' ? url : undefined;
}

export function nodeUrl(scheme: 'http' | 'amqp'): z.ZodType<string> {
  return scalar(`a URL that starts with ${scheme}:// or ${scheme}s://`, (text) =>
    readUrl(text, [scheme, `${scheme}s`]) ? text.trim().replace(/^\w+/, (start) => start.toLowerCase()) : undefined,
  );
}

function readOrigin(text: string): string | undefined {
  const url = /[@*]/.test(text) ? undefined : readUrl(text, ['http', 'https']);
  return url && url.href === `${url.origin}/` ? url.origin : undefined;
}

export const origin = scalar('an origin such as https://example.com, without a path', readOrigin);
export const allowedOrigin = scalar('an origin such as https://example.com, without a path, or "*"', (text) =>
  text === '*' ? text : readOrigin(text),
);

/** Kept as it is spelled, since a token's `iss` is compared as text. */
export const identityUrl = scalar(
  'an https:// URL without credentials or a fragment (http:// only on loopback)',
  (text) => {
    const url = /[@#]/.test(text) ? undefined : readUrl(text, ['http', 'https']);
    return url && isTamperProof(url) ? text.trim() : undefined;
  },
);

export const postgresUrl = scalar('a URL that starts with postgres:// or postgresql://', (text) =>
  /^postgres(ql)?:\/\/\P{Cc}*$/u.test(text.trim()) ? text.trim() : undefined,
);

export function path(directory: string): z.ZodType<string> {
  return scalar('a path', (text) => (/^\P{Cc}+$/u.test(text) ? resolve(directory, text) : undefined));
}

const MAX_FILE_BYTES = 10_000_000;

function fileAt(directory: string, given: string): TextFile | undefined {
  // A path is quoted in errors, which a key that was given in its place must not be.
  if (!/^\P{Cc}+$/u.test(given) || given.includes('PRIVATE KEY')) return undefined;
  const path = resolve(directory, given);
  try {
    if (statSync(path).size <= MAX_FILE_BYTES) return { path, text: legacyHookDecode(readFileSync(path)) };
  } catch (error) {
    throw new Failure('INVALID_INPUT', `Cannot read ${path}: ${whyUnreadable(error)}.`);
  }
  throw new Failure('LIMIT_EXCEEDED', `The file ${path} is larger than 10 MB.`);
}

export function textFile(directory: string): z.ZodType<TextFile> {
  return scalar('the path of a file', (text) => fileAt(directory, text));
}

/** Gives the certificates in the file, as PEM. */
export function certificateFile(directory: string): z.ZodType<string> {
  return scalar('the path of a file of PEM certificates', (text) => {
    const file = fileAt(directory, text);
    try {
      const blocks = file?.text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
      return blocks?.map((block) => new X509Certificate(block).toString()).join('');
    } catch {
      throw new Failure('INVALID_INPUT', `A certificate in ${file?.path} is damaged.`);
    }
  });
}

export function whyUnreadable(error: unknown): string {
  const { code = 'unknown error' } = error as NodeJS.ErrnoException;
  const reasons: Record<string, string> = {
    ENOENT: 'there is no such file',
    EACCES: 'permission denied',
    EISDIR: 'it is a directory',
  };
  return reasons[code] ?? code;
}
