import { isUtf8 } from 'node:buffer';
import { stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { decodeBuffer } from 'encoding-sniffer';
import { Budget } from '../model/budget.ts';
import { FILE_TOO_LARGE, MAX_FILE_BYTES, MAX_INCLUDES } from '../model/input.ts';
import { vendors } from '../port/registry.ts';
import type { FileRow } from './drift-report.ts';
import { readUpTo } from './read-file.ts';
import { CommandError, EXIT } from './terminal.ts';
import { type Include, includesIn } from './xincludes.ts';
import { readXmlFile } from './xml-file.ts';

/** A broker.xml and the files that the broker reads with it. */
export interface BrokerFiles {
  /** The arguments of `compareBrokerXml`. */
  sent: {
    xml: string;
    includes: { href: string; from: string | null; name: string; xml: string | null }[];
    properties: { name: string; text: string }[];
  };
  rows: FileRow[];
}

interface Places {
  /** The likeliest first. */
  paths: string[];
  /** Whether the broker, given these files, can find it nowhere else. */
  isCertain: boolean;
}

/** Where an `href` leads on this machine, which may hold only a checkout. `etc` is the directory of broker.xml. */
export function placesOf(href: string, etc: string, including: string | null): Places {
  const inInstance = (path: string): string[] => [
    ...(/^(?:\.\/)?etc\//.test(path) ? [join(etc, path.slice(path.indexOf('etc/') + 4))] : []),
    join(etc, '..', path),
  ];
  const local = href.replace(/^file:(?:\/\/(?:localhost(?=\/))?)?(?:\/(?=\$\{))?/i, '');
  const [instance = '', isEtc] =
    vendors.map(({ instanceVariable }) => instanceVariable?.exec(local)).find(Boolean) ?? [];
  const filled = local
    .slice(instance.length)
    .replace(/\$\{([^:}]*)(?::([^}]*))?\}/g, (all, name: string, otherwise?: string) => {
      return process.env[name.trim()] ?? otherwise?.trim() ?? all;
    });
  const path = percentDecoded(filled).replaceAll('\\', '/');
  const isCertain = !local.slice(instance.length).includes('${');
  if (instance) return { paths: isEtc ? [join(etc, path)] : inInstance(path), isCertain };
  if (!isAbsolute(path) && !/^(?:[a-z]:\/|\$\{)/i.test(path)) {
    // The broker resolves those of broker.xml against its working directory, which is usually the instance's.
    return { paths: including ? [join(dirname(including), path)] : [join(etc, path), ...inInstance(path)], isCertain };
  }
  const words = path.split('/').filter(Boolean);
  const endings = words.map((_, index) => join(etc, ...words.slice(index)));
  // On the broker's host, a checkout's file must win over the one that is deployed.
  return { paths: [...endings, ...(isAbsolute(path) ? [path] : [])], isCertain: false };
}

/** A file that is there and cannot be read must not pass for one that is missing. */
async function exists(path: string): Promise<boolean> {
  const found = await stat(path).catch(({ code }: NodeJS.ErrnoException) => {
    if (code === 'ENOENT' || code === 'ENOTDIR') return null;
    throw new CommandError(`Cannot read ${path} (${code}).`, EXIT.wrongCall);
  });
  if (found && !found.isFile()) throw new CommandError(`${path} is not a regular file.`, EXIT.wrongCall);
  return found !== null;
}

async function firstThatExists(paths: readonly string[]): Promise<string | undefined> {
  for (const path of paths) if (await exists(path)) return path;
  return undefined;
}

async function readProperties(path: string): Promise<string> {
  const bytes = await readUpTo(path, MAX_FILE_BYTES);
  if (!bytes) throw new CommandError(`${path}: ${FILE_TOO_LARGE}`);
  const text = decodeBuffer(bytes, { transportLayerEncodingLabel: isUtf8(bytes) ? 'utf-8' : 'iso-8859-1' });
  if (text.includes('\0')) throw new CommandError(`${path}: The encoding is unknown. Save the file as UTF-8.`);
  return text;
}

/** Without `propertiesFiles`, the broker.properties beside the file is read, as the broker does. */
export async function readBrokerFiles(file: string, propertiesFiles?: readonly string[]): Promise<BrokerFiles> {
  const etc = dirname(resolve(file));
  const sent: BrokerFiles['sent'] = { xml: await readXmlFile(file), includes: [], properties: [] };
  const rows: FileRow[] = [];
  const nameOf = (path: string): string => (path.startsWith(dirname(etc)) ? relative(etc, path) : path);
  const bytes = new Budget(MAX_FILE_BYTES, new CommandError(`${file}, with what it includes: ${FILE_TOO_LARGE}`));
  const count = new Budget(MAX_INCLUDES, new CommandError(`${file} has more than ${MAX_INCLUDES} XIncludes.`));
  bytes.spend(Buffer.byteLength(sent.xml));
  const scanned = new Set<string>();

  async function follow({ href, line, obstacle, fallback }: Include, including: string | null): Promise<void> {
    count.spend(1);
    const from = including && nameOf(including);
    // A URL or a placeholder's default may hold a password, so the `href` is never shown.
    const place = `XInclude on line ${line}${from ? ` of ${from}` : ''}`;
    const skip = (note: string): void => void rows.push({ role: place, name: null, note });
    if (obstacle) return skip(`Its \`${obstacle}\` is not supported.`);
    if (!href || /^(?!file:)[a-z][\w+.-]+:/i.test(href)) return skip('It names no local file.');

    const { paths, isCertain } = placesOf(href, etc, including);
    // A guess at the end of a path must not find the file that names it.
    const path = await firstThatExists(paths.filter((each) => isCertain || each !== (including ?? resolve(file))));
    if (path === undefined) {
      if (!fallback || !isCertain || file === '-') {
        return skip(isCertain ? `There is no ${nameOf(paths[0] ?? '')}.` : 'No file here fits its path.');
      }
      skip('The file does not exist, so its fallback applies.');
      sent.includes.push({ href, from, name: href, xml: null });
      for (const each of fallback) await follow(each, including);
      return;
    }
    const xml = await readXmlFile(path);
    if (!/^\s*</.test(xml)) throw new CommandError(`${path}: It is not XML, and the ${place} names it.`);
    bytes.spend(Buffer.byteLength(xml));
    sent.includes.push({ href, from, name: nameOf(path), xml });
    rows.push({ role: place, name: nameOf(path), note: null });
    if (scanned.has(path)) return;
    scanned.add(path);
    for (const each of includesIn(xml)) await follow(each, path);
  }
  for (const include of includesIn(sent.xml)) await follow(include, null);

  const beside = join(etc, 'broker.properties');
  for (const path of propertiesFiles ?? ((await exists(beside)) ? [beside] : [])) {
    const name = nameOf(resolve(path));
    sent.properties.push({ name, text: await readProperties(path) });
    rows.push({ role: 'Properties', name, note: null });
  }
  return { sent, rows };
}
