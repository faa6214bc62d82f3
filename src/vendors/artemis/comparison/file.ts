import { Failure } from '../../../model/failure.ts';
import type { Maybe } from '../../../model/input.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import { describeWildcards, isSameSyntax, STOCK_WILDCARDS, type Wildcards } from '../../../model/wildcards.ts';
import type { Dialect } from '../dialect.ts';
import { unknownWildcards } from '../dialect-hazards.ts';
import {
  addressSettingEntry,
  divertEntry,
  doubtAbout,
  type FileEntry,
  roleMappingsIn,
  type Section,
  securitySettingEntry,
} from './entries.ts';
import { type IncludedFile, parseWithIncludes } from './includes.ts';
import { type ComparedKind, SECTION_NAMES } from './model.ts';
import { withProperties, withSyntaxProperties } from './overlay.ts';
import { type PropertiesFile, readProperties } from './properties.ts';
import { hasPlaceholder, mayBecome, trimmed } from './values.ts';
import { childNamed, invalidAt, pastLimit, type XmlElement } from './xml.ts';

/** The files that the broker reads with its broker.xml. */
export interface Companions {
  includes?: Maybe<readonly IncludedFile[]>;
  properties?: Maybe<readonly PropertiesFile[]>;
}

export interface BrokerFile {
  /** A fragment's settings inherit from a file that is not at hand. */
  isFragment: boolean;
  sections: Record<ComparedKind, Section>;
  /** Null if it does not tell. */
  wildcards: Wildcards | null;
  /** Why no match can be understood, or null. */
  matchDoubt: string | null;
  /** About XIncludes that no section is left for. */
  otherDoubts: string[];
}

const ENTRY_NAMES: Record<ComparedKind, string> = {
  DIVERT: 'divert',
  ADDRESS_SETTING: 'address-setting',
  SECURITY_SETTING: 'security-setting',
};

const COMPARED = new Set([...Object.values(SECTION_NAMES), ...Object.values(ENTRY_NAMES)]);
const CONTAINERS = new Set([...COMPARED, 'configuration', 'core', 'transformer', 'wildcard-addresses']);

/** Each costs the broker a call or two. */
const MAX_SETTINGS = 10_000;

function named(elements: readonly XmlElement[], name: string): XmlElement[] {
  return elements.filter((element) => element.name === name);
}

function entriesOf(kind: ComparedKind, members: readonly XmlElement[]): FileEntry[] {
  const elements = named(members, ENTRY_NAMES[kind]);
  if (kind === 'DIVERT') return elements.map(divertEntry);
  if (elements.length > MAX_SETTINGS) throw pastLimit(`has more than 10,000 <${ENTRY_NAMES[kind]}> elements`);
  if (kind === 'ADDRESS_SETTING') return elements.map(addressSettingEntry);
  const mappings = roleMappingsIn(named(members, 'role-mapping'));
  return elements.map((element) => securitySettingEntry(element, mappings));
}

/** `top` holds what `<core>` holds, and in a fragment also lone entries. */
function sectionOf(kind: ComparedKind, top: readonly XmlElement[], isCore: boolean): Section {
  const wrappers = named(top, SECTION_NAMES[kind]);
  const isMember = ({ name }: XmlElement): boolean =>
    name === ENTRY_NAMES[kind] || (kind === 'SECURITY_SETTING' && name === 'role-mapping');
  const lone = top.filter(isMember);
  if (isCore && lone[0]) throw invalidAt(lone[0].line, `<${lone[0].name}> belongs inside <${SECTION_NAMES[kind]}>.`);
  const members = [...wrappers.flatMap(({ children }) => children), ...lone];

  const entries = new Map<string, FileEntry>();
  const nameless: FileEntry[] = [];
  for (const entry of entriesOf(kind, members)) {
    const twin = entries.get(entry.name);
    if (twin && kind === 'DIVERT') throw invalidAt(entry.line, `the divert on line ${twin.line} has the same name.`);
    if (entry.name.startsWith(RESERVED_PREFIX)) continue;
    if (hasPlaceholder(entry.name)) nameless.push(entry);
    // Of two with one match, the broker takes the first address setting and the last security setting.
    else if (!twin || kind === 'SECURITY_SETTING') entries.set(entry.name, entry);
  }

  // The schema allows each section once, so an include beside the sections can only stand for one that is missing.
  const includes = wrappers.length === 0 ? named(top, 'include') : [];
  const doubts = [...members.filter((member) => !isMember(member)), ...includes].map(doubtAbout);
  if (isCore || wrappers.length > 0) return { coverage: 'COMPLETE', entries, nameless, doubts };
  return { coverage: lone.length + includes.length > 0 ? 'NAMED' : 'NONE', entries, nameless, doubts };
}

function syntaxIn(top: readonly XmlElement[], isFragment: boolean): Pick<BrokerFile, 'wildcards' | 'matchDoubt'> {
  const [element] = named(top, 'wildcard-addresses');
  const stated = (name: string, key: keyof Wildcards): string =>
    trimmed((element && childNamed(element, name)?.text) ?? STOCK_WILDCARDS[key]);
  const wildcards = {
    delimiter: stated('delimiter', 'delimiter'),
    singleWord: stated('single-word', 'singleWord'),
    anyWords: stated('any-words', 'anyWords'),
  };
  const isUnclear =
    element && (childNamed(element, 'include') || Object.values(wildcards).some(({ length }) => length !== 1));
  const [unclear] = [...(isUnclear ? [element] : []), ...named(top, 'literal-match-markers')];
  if (!unclear) return { wildcards: element || !isFragment ? wildcards : null, matchDoubt: null };
  const matchDoubt = `<${unclear.name}> on line ${unclear.line} changes how matches are read, in a way that Tapline cannot follow.`;
  return { wildcards: null, matchDoubt };
}

/** The file as one node reads it. Its syntax is the node's own, where that is known. */
export function asReadBy(file: BrokerFile, dialect: Dialect): BrokerFile & { wildcards: Wildcards } {
  const wildcards = dialect.knowsWildcards ? dialect.wildcards : (file.wildcards ?? STOCK_WILDCARDS);
  const matches = [...file.sections.ADDRESS_SETTING.entries.keys(), ...file.sections.SECURITY_SETTING.entries.keys()];
  const doubt = file.wildcards
    ? !isSameSyntax(file.wildcards, wildcards) &&
      `The file has ${describeWildcards(file.wildcards)}, but the broker runs with ${describeWildcards(wildcards)}.`
    : unknownWildcards(
        dialect,
        matches.map((match) => match.replace(/[*#]/g, '')),
      )[0]?.message;
  return { ...file, wildcards, matchDoubt: file.matchDoubt ?? (doubt || null) };
}

/** With `onlyNamed`, the file's silence means nothing. */
export function readBrokerFile(xml: string, onlyNamed = false, companions: Companions = {}): BrokerFile {
  const roots = parseWithIncludes(xml, companions.includes ?? [], CONTAINERS);
  const properties = readProperties(companions.properties ?? []);
  const [document] = named(roots, 'configuration');
  const outer = document?.children ?? roots;
  const [core] = named(outer, 'core');
  const whole = document ?? core;
  const extra = whole && roots.find((root) => root !== whole);
  if (extra) throw invalidAt(extra.line, `nothing may stand beside <${whole.name}>.`);

  const top = core?.children ?? outer;
  if (!core && !top.some(({ name }) => name === 'include' || (!document && COMPARED.has(name)))) {
    throw new Failure(
      'INVALID_INPUT',
      'The XML has no <core>, and no diverts, address settings or security settings. Give a broker.xml, or a part of one.',
      { field: 'xml' },
    );
  }
  const section = (kind: ComparedKind): Section => {
    const found = withProperties(kind, sectionOf(kind, top, whole !== undefined), properties);
    if (kind !== 'DIVERT' && found.entries.size > MAX_SETTINGS) throw pastLimit('has more than 10,000 matches');
    if (!onlyNamed) return found;
    return { ...found, coverage: found.entries.size > 0 || !isPlain(found) ? 'NAMED' : 'NONE' };
  };
  const hasEverySection = Object.values(SECTION_NAMES).every((name) => named(top, name).length > 0);
  // A broker's real file has more than these sections: an acceptor, at the least.
  const isFragment = !document || top.every(({ name }) => COMPARED.has(name));
  return {
    isFragment,
    sections: {
      DIVERT: section('DIVERT'),
      ADDRESS_SETTING: section('ADDRESS_SETTING'),
      SECURITY_SETTING: section('SECURITY_SETTING'),
    },
    ...syntaxIn(withSyntaxProperties(top, properties), isFragment),
    otherDoubts: hasEverySection ? named(top, 'include').map(doubtAbout) : [],
  };
}

/** Why the section may define a name that it does not show, or null. */
export function whyMaybeIn({ doubts, nameless }: Section, name: string): string | null {
  const candidate = nameless.find((entry) => mayBecome(entry.name, name));
  return doubts[0] ?? (candidate ? `The name on line ${candidate.line} has a placeholder, and may be this one.` : null);
}

/** Whether every entry of the section is in sight. */
export function isPlain({ doubts, nameless }: Section): boolean {
  return doubts.length === 0 && nameless.length === 0;
}
