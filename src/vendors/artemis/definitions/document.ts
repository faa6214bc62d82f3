import { z } from 'zod';
import { Failure, messageOf } from '../../../model/failure.ts';
import { parseExact } from '../jolokia/protocol.ts';
import { DIVERT_ROUTING_TYPES, type DivertRoutingType } from '../routing/divert-model.ts';
import { ADDRESS_SETTINGS, type SettingValues } from '../settings/address-settings.ts';
import { ALL_PERMISSIONS, normalGrants } from '../settings/grant.ts';

export const FORMAT = 'tapline-artemis-backup';
export const VERSION = 1;

const name = z.string().min(1);
const routingType = z.enum(['ANYCAST', 'MULTICAST']);

/** Written as a decimal string, which no tool rounds; a bare number is taken too. */
const long = z
  .union([z.string().regex(/^-?\d{1,19}$/), z.int(), z.bigint()], 'expected a whole number')
  .transform((value) => BigInt(value))
  .pipe(z.int64())
  .transform(String);

const VALUE_TYPES = { boolean: z.boolean(), int: z.int32(), long, double: z.number(), string: z.string(), enum: name };

/** Keys that only a newer broker knows are kept. */
const values = z
  .object(
    Object.fromEntries(Object.entries(ADDRESS_SETTINGS).map(([key, { type }]) => [key, VALUE_TYPES[type].optional()])),
  )
  .catchall(z.union([z.string(), z.number(), z.boolean()]))
  .transform((given) => given as SettingValues);

const grants = z
  .array(z.strictObject({ role: z.string(), permissions: z.array(z.enum(ALL_PERMISSIONS)) }))
  .transform(normalGrants);

const address = z.strictObject({
  name,
  routingTypes: z.array(routingType).transform((types) => [...new Set(types)].sort()),
  /** Places in `effectiveSettings` and `effectiveGrants`. */
  settings: z.int().min(0),
  grants: z.int().min(0),
});

const queue = z.strictObject({
  name,
  address: name,
  routingType,
  filter: name.nullable(),
  maxConsumers: z.int32().min(-1),
  ringSize: long,
  purgeOnNoConsumers: z.boolean(),
  enabled: z.boolean(),
  exclusive: z.boolean(),
  autoDelete: z.boolean(),
  lastValue: z.boolean(),
  lastValueKey: name.nullable(),
  groupRebalance: z.boolean(),
  groupRebalancePauseDispatch: z.boolean(),
  groupBuckets: z.int32(),
  groupFirstKey: name.nullable(),
  consumersBeforeDispatch: z.int32(),
  delayBeforeDispatch: long,
});

const divert = z.strictObject({
  name,
  address: name,
  forwardingAddress: name,
  filter: name.nullable(),
  exclusive: z.boolean(),
  routingType: z.enum(Object.keys(DIVERT_ROUTING_TYPES) as DivertRoutingType[]),
  routingName: z.string().nullable(),
  transformer: z.strictObject({ className: name, properties: z.record(z.string(), z.string()) }).nullable(),
});

const character = z.string().length(1);

const schema = z.strictObject({
  format: z.literal(FORMAT),
  version: z.literal(VERSION),
  brokerVersion: z.string().regex(/^\d[\w.-]{0,63}$/),
  /** Absent where the broker's syntax was not known. */
  wildcards: z.strictObject({ delimiter: character, singleWord: character, anyWords: character }).optional(),
  /** The nodes that were read, and the names on which they disagreed. */
  nodes: z.array(name).default([]),
  differing: z.array(name).default([]),
  /** Only their names. */
  bridges: z.array(name).default([]),
  addresses: z.array(address).default([]),
  queues: z.array(queue).default([]),
  diverts: z.array(divert).default([]),
  /** Tapline's own entries. A name is a match. */
  addressSettings: z.array(z.strictObject({ name, values })).default([]),
  securitySettings: z.array(z.strictObject({ name, grants })).default([]),
  effectiveSettings: z.array(values).default([]),
  effectiveGrants: z.array(grants).default([]),
});

export type Document = z.output<typeof schema>;
export type SavedQueue = z.output<typeof queue>;

export const SECTIONS = ['addresses', 'queues', 'diverts', 'addressSettings', 'securitySettings'] as const;

function broken(problem: string): Failure {
  return new Failure('INVALID_INPUT', `The Artemis backup is not valid: ${problem}.`);
}

/** The parser's own words can quote the file, and a transformer's properties may be secrets. */
function parsed(text: string): unknown {
  try {
    return parseExact(text);
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const place = position ? ` on line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw broken(`its JSON is broken${place}`);
  }
}

function checkReferences(backup: Document): void {
  for (const section of SECTIONS) {
    const seen = new Set<string>();
    for (const { name } of backup[section]) {
      if (seen.has(name)) throw broken(`\`${section}\` has ${JSON.stringify(name)} twice`);
      seen.add(name);
    }
  }
  for (const { name, settings, grants } of backup.addresses) {
    if (backup.effectiveSettings[settings] && backup.effectiveGrants[grants]) continue;
    throw broken(`the address ${JSON.stringify(name)} points past \`effectiveSettings\` or \`effectiveGrants\``);
  }
  const types = new Map(backup.addresses.map(({ name, routingTypes }) => [name, routingTypes]));
  for (const { name, address, routingType } of backup.queues) {
    if (types.get(address)?.includes(routingType)) continue;
    throw broken(`the queue ${JSON.stringify(name)} needs an address ${JSON.stringify(address)} with ${routingType}`);
  }
}

/** Null if the text is something else. Throws INVALID_INPUT. */
export function readBackup(text: string): Document | null {
  if (!new RegExp(`"format"\\s*:\\s*"${FORMAT}"`).test(text)) return null;
  const head = z.looseObject({ format: z.literal(FORMAT) }).safeParse(parsed(text)).data;
  if (!head) return null;
  if (typeof head.version === 'number' && head.version > VERSION) {
    throw new Failure(
      'INVALID_INPUT',
      `The Artemis backup has format version ${head.version}, and this Tapline reads up to ${VERSION}. Upgrade Tapline.`,
    );
  }
  const { data, error } = schema.safeParse(head);
  if (!data) {
    const issues = error.issues.slice(0, 3).map(({ path, message }) => `\`${path.join('.') || '.'}\`: ${message}`);
    throw broken(issues.join('; '));
  }
  checkReferences(data);
  return data;
}

export function requireBackup(text: string): Document {
  const backup = readBackup(text);
  if (!backup) throw new Failure('INVALID_INPUT', "The file is not one of Tapline's Artemis backups.");
  return backup;
}
