import { Failure } from './failure.ts';

export interface Bounds {
  maxMessages: number;
  maxBytes: number;
  maxAgeMs: number;
}

export interface ArtemisSource {
  address: string;
  filter: string | null;
}

export interface RabbitSource {
  vhost: string;
  exchange: string;
  /** Sorted. Null follows production's bindings. */
  bindingKeys: string[] | null;
  /** The buffer outlasts its gateway, even on an exchange that has an alternate exchange. */
  keepBuffer?: true;
}

export type TapSource = { artemis: ArtemisSource; rabbitmq?: never } | { rabbitmq: RabbitSource; artemis?: never };

/** What is kept out of the store. Both lists are sorted. */
export interface Mask {
  /** In lower case. */
  headers: string[];
  /** As `spellPath` spells them. */
  jsonPaths: string[];
  dropBodies: boolean;
}

export interface TapSpec {
  source: TapSource;
  /** What the broker holds while Tapline is slow or away. */
  buffer: Bounds;
  /** What the store holds. */
  retention: Bounds;
  /** ISO 8601. */
  removeAt: string | null;
  /** Absent if nothing is masked. */
  mask?: Mask;
}

const MIB = 1024 * 1024;
const DAY_MS = 24 * 60 * 60 * 1000;

export const DEFAULT_BUFFER: Bounds = { maxMessages: 10_000, maxBytes: 64 * MIB, maxAgeMs: DAY_MS };
export const DEFAULT_RETENTION: Bounds = { maxMessages: 1_000_000, maxBytes: 1024 * MIB, maxAgeMs: 7 * DAY_MS };

/** Every name that Tapline makes on a broker starts with this, and no user's name may. */
export const RESERVED_PREFIX = 'tapline.';

/** The tapped address or exchange. */
export function sourceAddress({ source }: TapSpec): string {
  return source.artemis ? source.artemis.address : source.rabbitmq.exchange;
}

/** Only a record whose broker's name has since been given to a broker of another kind gets this far. */
function wrongKind(kind: string): Failure {
  return new Failure('UNSUPPORTED', `A tap's source is not for ${kind}, which its broker now is.`);
}

export function artemisSource({ source }: TapSpec): ArtemisSource {
  if (source.artemis) return source.artemis;
  throw wrongKind('Artemis');
}

export function rabbitSource({ source }: TapSpec): RabbitSource {
  if (source.rabbitmq) return source.rabbitmq;
  throw wrongKind('RabbitMQ');
}
