import { type Include, includesIn } from '../../../src/cli/xincludes.ts';
import { joined, placesOf } from './includes.ts';
import { readProperties, readXml } from './read.ts';

const MAX_INCLUDES = 1000;

/** By path within the folder that was chosen. A file that came on its own has only its name. */
export type Files = ReadonlyMap<string, File>;

export interface Choice {
  files: Files;
  main: string;
  properties: readonly string[];
  /** The ids of includes whose file the broker lacks too, by the user's word. */
  absent: readonly string[];
}

/** An include that was followed, or was not. */
export interface IncludeRow {
  id: string;
  /** Never the `href`, since a URL or a placeholder's default may hold a password. */
  place: string;
  path?: string;
  note?: string;
  hasFallback?: boolean;
}

export interface Gathered {
  /** The arguments of `compareBrokerXml`. */
  sent: {
    xml: string;
    includes: { href: string; from: string | null; name: string; xml: string | null }[];
    properties: { name: string; text: string }[];
  };
  rows: IncludeRow[];
}

export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** Reads broker.xml and what it includes. No other file is opened. */
export async function gather({ files, main, properties, absent }: Choice): Promise<Gathered> {
  const fileAt = (path: string): File => files.get(path) as File;
  const sent: Gathered['sent'] = { xml: await readXml(fileAt(main)), includes: [], properties: [] };
  const rows: IncludeRow[] = [];
  const scanned = new Set([main]);
  /** For each file that was found by its name alone, the place that it stands for. */
  const standsFor = new Map<string, string>();

  async function follow({ href, line, obstacle, fallback }: Include, from: string | null): Promise<void> {
    if (rows.length >= MAX_INCLUDES) throw new Error(`${main} has more than ${MAX_INCLUDES} XIncludes.`);
    const place = `XInclude on line ${line} of ${from ?? main}`;
    const id = JSON.stringify([from, href]);
    const skip = (note: string, hasFallback?: boolean): void => void rows.push({ id, place, note, hasFallback });
    if (obstacle) return skip(`Its \`${obstacle}\` is not supported.`);
    if (!href || /^(?!file:)[a-z][\w+.-]+:/i.test(href)) return skip('It names no local file.');

    const places = placesOf(href, joined(main, '..'), from && (standsFor.get(from) ?? from));
    const [likeliest = ''] = places;
    const name = baseName(likeliest);
    // A guess must not find the file that names it.
    const path = [...places, name].find((each) => files.has(each) && each !== (from ?? main));
    if (path === undefined) {
      if (!fallback || !absent.includes(id))
        return skip(
          href.includes('${') && !href.endsWith(name) ? 'No file fits its path.' : `Add ${name}.`,
          fallback !== null,
        );
      skip('Its fallback applies.');
      sent.includes.push({ href, from, name: href, xml: null });
      for (const each of fallback) await follow(each, from);
      return;
    }
    if (path === name) {
      if ((standsFor.get(path) ?? likeliest) !== likeliest)
        throw new Error(
          `Two includes lead to a file named ${name}, by different paths. Choose the folder, so that they can be told apart.`,
        );
      standsFor.set(path, likeliest);
    }
    const xml = await readXml(fileAt(path));
    if (!/^\s*</.test(xml)) throw new Error(`${path} is not XML, and the ${place} names it.`);
    sent.includes.push({ href, from, name: path, xml });
    rows.push({ id, place, path });
    if (scanned.has(path)) return;
    scanned.add(path);
    for (const each of includesIn(xml)) await follow(each, path);
  }
  for (const include of includesIn(sent.xml)) await follow(include, null);
  for (const name of properties) sent.properties.push({ name, text: await readProperties(fileAt(name)) });
  return { sent, rows };
}
