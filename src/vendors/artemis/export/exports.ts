import { scopeOf } from '../../../access/grant.ts';
import { hasRole } from '../../../access/roles.ts';
import type { Principal } from '../../../model/principal.ts';
import { noun } from '../../../model/resource.ts';
import { RESERVED_PREFIX } from '../../../model/tap.ts';
import type { Broker } from '../../../port/broker.ts';
import type { NodeView } from '../../../port/health.ts';
import { isArtemis } from '../broker.ts';
import type { Divert } from '../routing/divert-model.ts';
import type { OwnedDivert, Routing } from '../routing/model.ts';
import type { Topology } from '../topology/model.ts';
import type { Export, Exportable, ExportFormat, ExportTarget, Spelling } from './model.ts';
import { brokerProperties } from './properties.ts';
import { topologyNotes } from './topology.ts';
import { brokerXml, topologyXml } from './xml.ts';

/** As the first of its nodes has it. */
export interface RunningDivert extends Divert {
  retroactive?: boolean;
  nodes: readonly string[];
  differingNodes?: readonly string[];
}

/** All that a whole-broker file is made from. */
export interface Running {
  diverts: readonly RunningDivert[];
  records: readonly Routing[];
  /** Written as recorded. */
  topology?: readonly Topology[];
  nodes: readonly NodeView[];
  unreadNodes: readonly string[];
  /** Null if they could not be read. */
  bridgeNames: readonly string[] | null;
}

const SPELLINGS: Record<ExportFormat, Spelling> = { xml: brokerXml, properties: brokerProperties };

const UNKNOWN_TARGET: ExportTarget = { versions: [], bridgeNames: [] };

const BRIDGES_UNREAD =
  "The broker's bridges could not be read. Check that none in broker.xml has the name of a divert, which would stop the broker from starting.";

const NARROWED =
  'Incomplete: it holds only what your grant covers, and was checked only against the bridges that it covers.';

function quoted(...names: readonly string[]): string {
  return names.map((name) => JSON.stringify(name)).join(', ');
}

function exportable(record: Routing): Exportable {
  const { name } = record;
  switch (record.kind) {
    case 'DIVERT':
      return { ...record.spec, kind: record.kind, name };
    case 'ADDRESS_SETTING':
      return { kind: record.kind, name, values: record.spec.values };
    case 'SECURITY_SETTING':
      return { kind: record.kind, name, grants: record.spec.grants };
  }
}

/** Why a divert has no place in any file: whoever made it makes it again. */
function whyManaged({ name, retroactive }: RunningDivert): string | null {
  if (retroactive) return 'The broker makes it for a retroactive address, from the address settings.';
  return name.startsWith(RESERVED_PREFIX) ? `Names that start with \`${RESERVED_PREFIX}\` are kept for taps.` : null;
}

/** What the broker would not take over management may stop it when it comes from a file. */
function whyUnproven({ status, generation }: Routing | Topology): string | null {
  if (status.state !== 'FAILED' || status.nodes.some(({ applied }) => applied === generation)) return null;
  return 'It failed before it was seen working, so the broker may not take it from a file either.';
}

function nodeNotes({ name, nodes, differingNodes = [] }: RunningDivert, readNodes: readonly string[]): string[] {
  const lacking = readNodes.filter((node) => !nodes.includes(node));
  const subject = `The divert ${quoted(name)}`;
  return [
    differingNodes.length > 0 &&
      `${subject} is written as node ${quoted(...nodes.slice(0, 1))} has it. It differs on ${quoted(...differingNodes)}.`,
    lacking.length > 0 && `${subject} does not run on node ${quoted(...lacking)}.`,
  ].filter((note) => note !== false);
}

/** A divert is written as it runs, which need not be what its record asks for. */
function recordNotes({ name, status }: OwnedDivert, diverts: readonly Divert[]): string[] {
  if (!diverts.some((divert) => divert.name === name)) {
    return [
      `Left out: the divert ${quoted(name)}. Tapline owns it, but did not find it running. Its record has the text.`,
    ];
  }
  const hasDrifted = status.nodes.some(({ drift }) => drift?.length);
  return hasDrifted
    ? [`The divert ${quoted(name)} is written as it runs, which is not as Tapline's record has it.`]
    : [];
}

/** From the record alone. An install refuses what broker.xml could not hold. */
export function topologyFragment(record: Topology): Export {
  const reason = whyUnproven(record);
  return reason ? { text: null, notes: [reason] } : { text: topologyXml(record), notes: topologyNotes(record) };
}

/** Writes one broker's routing in one format, for one caller. */
export class Exporter {
  readonly #spelling: Spelling | null;
  readonly #principal: Principal;

  constructor(broker: Broker | undefined, format: ExportFormat, principal: Principal) {
    this.#spelling = isArtemis(broker) ? SPELLINGS[format] : null;
    this.#principal = principal;
  }

  /** From the record alone, so that it answers while the broker is down. */
  record(record: Routing): Export {
    return this.#fragment(exportable(record), whyUnproven(record), UNKNOWN_TARGET, []);
  }

  divert(divert: RunningDivert, bridgeNames: Running['bridgeNames']): Export {
    const notes = [...nodeNotes(divert, []), ...(bridgeNames ? [] : [BRIDGES_UNREAD])];
    const target = { ...UNKNOWN_TARGET, bridgeNames: bridgeNames ?? [] };
    return this.#fragment({ ...divert, kind: 'DIVERT' }, whyManaged(divert), target, notes);
  }

  broker({ diverts, records, topology = [], nodes, unreadNodes, bridgeNames }: Running): Export {
    const readNodes = nodes.filter(({ name, active }) => active && !unreadNodes.includes(name)).map(({ name }) => name);
    const target = { versions: nodes.flatMap(({ version }) => version ?? []), bridgeNames: bridgeNames ?? [] };
    const objects: Exportable[] = [];
    const notes = unreadNodes.map(
      (node) => `Incomplete: node ${quoted(node)} could not be read, so any divert that only it has is missing.`,
    );
    if (!bridgeNames) notes.push(BRIDGES_UNREAD);
    if (!scopeOf(this.#principal).hasEveryName) notes.push(NARROWED);
    const offer = (object: Exportable, known: string | null, remarks: string[]): void => {
      const reason = known ?? this.#obstacle(object, target);
      if (!reason) objects.push(object);
      notes.push(...(reason ? [`Left out: the ${noun(object.kind)} ${quoted(object.name)}. ${reason}`] : remarks));
    };

    for (const divert of diverts) {
      if (!whyManaged(divert)) offer({ ...divert, kind: 'DIVERT' }, null, nodeNotes(divert, readNodes));
    }
    for (const record of records.toSorted((one, other) => (one.name < other.name ? -1 : 1))) {
      if (record.intent !== 'present') continue;
      if (record.kind === 'DIVERT') notes.push(...recordNotes(record, diverts));
      else offer(exportable(record), whyUnproven(record), []);
    }
    const written: Topology[] = [];
    const divertNames = new Set(diverts.map(({ name }) => name));
    for (const record of topology.toSorted((one, other) => (one.name < other.name ? -1 : 1))) {
      if (record.intent !== 'present') continue;
      const isClash = record.kind === 'BRIDGE' && divertNames.has(record.name);
      const reason = isClash ? 'A divert has the same name.' : whyUnproven(record);
      if (!reason) written.push(record);
      notes.push(
        ...(reason ? [`Left out: the ${noun(record.kind)} ${quoted(record.name)}. ${reason}`] : topologyNotes(record)),
      );
    }
    return this.#spelling?.document(objects, notes, written) ?? { text: null, notes };
  }

  #fragment(object: Exportable, known: string | null, target: ExportTarget, remarks: string[]): Export {
    const spelling = this.#spelling;
    if (!spelling) return { text: null, notes: ['Its broker is not in the configuration as an Artemis broker.'] };
    const reason = known ?? this.#obstacle(object, target);
    if (reason) return { text: null, notes: [reason] };
    const { text, notes } = spelling.fragment(object);
    return { text, notes: [...notes, ...remarks] };
  }

  #obstacle(object: Exportable, target: ExportTarget): string | null {
    // First, since any other reason would tell something of the values.
    const hasSecrets = object.kind === 'DIVERT' && Object.keys(object.transformer?.properties ?? {}).length > 0;
    if (hasSecrets && !hasRole(this.#principal, 'operator')) {
      return "Its transformer's properties may be secrets, which need the role `operator`.";
    }
    return this.#spelling?.obstacle(object, target) ?? null;
  }
}
