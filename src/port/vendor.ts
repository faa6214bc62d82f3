import type { ZodRawShape } from 'zod';
import type { Place } from '../model/place.ts';
import type { Role } from '../model/principal.ts';
import type { Declared, Tap } from '../model/resource.ts';
import type { BrokerSettings, NodeSettings } from '../model/settings.ts';
import type { Broker } from './broker.ts';
import type { BackupFormat } from './definitions.ts';
import type { NodeDiagnosis } from './diagnosis.ts';
import type { CaptureOptions } from './drain.ts';
import type { Meters } from './meters.ts';
import type { DestinationKind } from './sending.ts';

/** All that the core knows of one broker product. docs/adding-a-broker.md walks through it. */
export interface Vendor<Settings extends BrokerSettings = BrokerSettings> {
  /** Its `kind` in the configuration, and its field in a tap's source. The API spells a broker's kind in capitals. */
  kind: string;
  /** As running text names it, and in full. */
  name: string;
  product: string;
  /** The GraphQL type of its brokers. */
  typeName: string;
  config: VendorConfig;
  connect(settings: Settings, options: CaptureOptions, meters?: Meters): Broker;
  /** The checks of `tapline doctor`. Given `whyNoLogin`, it must not send the credentials. */
  diagnose(node: NodeSettings, settings: Settings, whyNoLogin: string | null, id: string): Promise<NodeDiagnosis>;
  /** The codes that it adds, with their descriptions. */
  hazards: Readonly<Record<string, string>>;
  /** Those that speak of one change and not of what stays, beside the core's. No export repeats their acceptance. */
  oneOffHazards: readonly string[];
  /** The kinds of object that it makes, besides its resources. */
  objectKinds: Readonly<Record<string, string>>;
  resourceKinds: Readonly<Record<string, ResourceKind>>;
  tapSource: TapSourceKind;
  destination: DestinationKind;
  grants: VendorGrants;
  backupFormat?: BackupFormat;
  /** Matches the start of a path in its files that stands for its instance's directory, or with group 1 for `etc`. */
  instanceVariable?: RegExp;
  /** Loads the module that adds its GraphQL types, which only `serve` needs. */
  loadApi(): Promise<object>;
}

/** What it takes to apply a narrowed grant. */
export interface VendorGrants {
  hasVhosts: boolean;
  /** The hazards that quote only what is the caller's own, so that nothing in them is withheld. */
  ownHazards: readonly string[];
  /** The fields whose drifted value is an address, which may lie outside the grant. */
  addressFields: readonly string[];
}

export interface VendorConfig {
  /** Beside those that every broker has. Vendors that share a key must give it the same rule. */
  keys: ZodRawShape;
  /** Those that a node may set for itself. They have no default, so that the broker's value stands. */
  nodeKeys?: ZodRawShape;
  /** A dotted key with which a broker needs less of the usual login. An exclusive one is refused beside what it spares. */
  otherLogin?: { key: string; spares: readonly ('username' | 'password')[]; isExclusive: boolean };
  /** For `tapline init`: the addresses of a stock broker on this machine. */
  stock: Omit<NodeSettings, 'name'>;
  /** For `tapline init`, as lines of the file: what the user needs, which servers to list, and its own keys. */
  advice: { user: string; nodes: string; keys: string };
}

/** What its taps can follow. */
export interface TapSourceKind<Source = unknown, Input = unknown> {
  /** Checks what needs no broker, and fills in the defaults. */
  parse(input: Input): Source;
  /** The tapped address or exchange. */
  address(source: Source): string;
  /** In words. It holds just what cannot change. */
  describe(source: Source): string;
  place(broker: string, source: Source): Place;
  /** How a tap stands to the broker's own files. It follows "This tap". */
  driftNotice(tap: Tap): string;
}

/** Something that an operator can declare under a name. */
export interface ResourceKind<Kept extends Declared = Declared> {
  description: string;
  /** The GraphQL type of its records. */
  typeName: string;
  /** The least role that may change it. */
  role: Role;
  /** The input that holds its name. */
  nameField: string;
  /** How one that somebody else made is taken over. */
  adoptedWith: string;
  /** Uninstalling goes from the lowest up, so that nothing loses what it relies on. A file is applied from the highest down. Taps have 0. */
  removalOrder: number;
  /** Its removal can cost messages, so the hazards have to be accepted. */
  isRemovalChecked?: true;
  /** Production runs through it, so uninstalling Tapline leaves it on the broker. */
  outlivesTapline?: true;
  /** Its values may be secret, so the audit trail names only the keys that change. */
  hasSecrets?: true;
  place(resource: Pick<Kept, 'broker' | 'name' | 'spec'>): Place;
  /** As much as its name tells, so that a refusal need not depend on whether a record exists. */
  placeOfName(broker: string, name: string): Place;
  /** How it stands in a file of resources: in which list, as the input of which mutation. */
  inFile: {
    list: string;
    mutation: string;
    /** As a client would send it, without `broker`, `onDrift` and the values that are defaults. */
    input(resource: Pick<Kept, 'name' | 'spec'>): Record<string, unknown>;
  };
  /** What it brings about on its broker, in the terms of `Hazard.awaits`. */
  provides?(resource: Pick<Kept, 'name' | 'spec'>): string[];
  /** Where else it would send messages, each with the words for a refusal. */
  reaches?(resource: Kept): [Place, string][];
  /** How it stands to the broker's own files. It follows "This <kind>". */
  driftNotice(resource: Kept): string;
  /** For a kind that the broker's own file can hold. */
  file?: {
    /** Why the file cannot stand in for it; null if it defines it just so. Throws if the file is unreadable. */
    whyNotIn(text: string, resource: Kept): string | null;
    /** What was made over management hides the file's entry, until it is cleared. */
    isHidden: boolean;
  };
}
