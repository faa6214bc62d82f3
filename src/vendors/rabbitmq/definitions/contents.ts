import type { Contents } from '../../../port/definitions.ts';
import { type Document, isDefinitions, readDocument } from './document.ts';
import { accountOf, type Entry, isBuiltIn, isTapObject, type Section } from './entry.ts';
import { fieldsOf, parseQuickly } from './json.ts';

const SUMMARISED: Section[] = [
  'vhosts',
  'queues',
  'exchanges',
  'bindings',
  'users',
  'permissions',
  'policies',
  'parameters',
];
const SECTIONS: Section[] = [...SUMMARISED, 'topic_permissions', 'operator_policies', 'limits', 'global_parameters'];

/** `parameters` is the file's whole list, so operator policies and vhost limits are counted there too. */
function namesIn(section: Section, entries: readonly Entry[]): string[] {
  const held = entries.filter((entry) => entry.section === section || entry.list === section);
  if (section === 'limits') {
    const limited = entries.filter(
      ({ list, fields }) => list === 'users' && Object.keys(fieldsOf(fields.limits)).length,
    );
    return [...held.map(({ label }) => label), ...limited.map(({ name }) => `limits (user ${name})`)].sort();
  }
  return held
    .map((entry) => (entry.section === section ? entry.label : `${entry.fields.component} ${entry.label}`))
    .sort();
}

function omissionsOf({ isVhost, entries, unknownLists }: Document): string[] {
  const omitted = ['Messages: a backup holds definitions only.', 'Exclusive queues and their bindings.'];
  if (isVhost) {
    omitted.push(
      'Users, permissions and global parameters: its queues would be restored with nobody allowed to use them.',
      "The vhost's description, tags and default queue type, unless it is from 4.x and the restore creates the vhost.",
    );
  }
  if (entries.some(isTapObject)) {
    omitted.push("Tapline's tap objects (`tapline.`): they are in the file, but are neither counted nor restored.");
  }
  for (const name of unknownLists) omitted.push(`${JSON.stringify(name)}: RabbitMQ has no such section.`);
  return omitted;
}

/** A new broker has one user, who has rights on the vhost `/`. */
function countOwn(entries: readonly Entry[]): number {
  const firstUser = entries.find(({ list }) => list === 'users')?.name;
  const isStock = (entry: Entry): boolean =>
    isBuiltIn(entry) || (accountOf(entry) === firstUser && (entry.vhost ?? '/') === '/');
  return entries.filter((entry) => !isStock(entry)).length;
}

export function describeDefinitions(text: string): Contents | null {
  if (!/^\s*\{/.test(text)) return null;
  const root = parseQuickly(text);
  if (!isDefinitions(root)) return null;
  const document = readDocument(root, null);
  const entries = document.entries.filter((entry) => !isTapObject(entry));
  const sections = SECTIONS.map((name) => ({ name, names: namesIn(name, entries) }));
  const counts = sections.slice(0, SUMMARISED.length).map(({ name, names }) => `${name}=${names.length}`);
  return {
    isVhost: document.isVhost,
    vhost: document.isVhost && typeof root.original_vhost_name === 'string' ? root.original_vhost_name : null,
    brokerVersion: document.version,
    sections,
    summary: counts.join(' '),
    ownObjects: countOwn(entries),
    omitted: omissionsOf(document),
    // A plugin's parameter can hold anything.
    containsCredentials: document.entries.some(
      (entry) => ['users', 'parameters', 'global_parameters'].includes(entry.section) && !isBuiltIn(entry),
    ),
  };
}
