import { Failure } from '../../../model/failure.ts';
import { type Hazard, hazard, invalidField } from '../../../model/hazard.ts';
import { counted } from '../../../model/plural.ts';
import { CLAIMED, type Resource } from '../../../model/resource.ts';
import type { BrokerObject, Observed, Step } from '../../../port/broker.ts';
import { differingKeys } from '../../../port/steps.ts';
import { appliedOn } from '../../../reconcile/apply-state.ts';
import type { BridgeItem } from '../inventory/model.ts';
import type { ArtemisNode } from '../node.ts';
import { isVersionBefore } from '../node.ts';
import type { Survey } from '../survey.ts';
import { awaited, type BridgeDefinition, type OwnedBridge } from './model.ts';

export function bridgeDefinition(item: BridgeItem): BridgeDefinition {
  const { queue, staticConnectors, forwardingAddress, filter, retryIntervalMultiplier, reconnectAttempts } = item;
  return {
    ...{ queue, staticConnectors, forwardingAddress, filter, user: null, passwordEnv: null },
    ...{ retryInterval: item.retryIntervalMs, maxRetryInterval: item.maxRetryIntervalMs, retryIntervalMultiplier },
    ...{ reconnectAttempts, duplicateDetection: item.duplicateDetection, highAvailability: item.highAvailability },
  };
}

/** The keys of `createBridge`, and the elements of `<bridge>`. The broker ignores any other spelling without a word. */
export function bridgeFields(bridge: BridgeDefinition): Record<string, string | number | boolean | null> {
  return {
    'queue-name': bridge.queue,
    'forwarding-address': bridge.forwardingAddress,
    ha: bridge.highAvailability,
    'retry-interval': bridge.retryInterval,
    'retry-interval-multiplier': bridge.retryIntervalMultiplier,
    'max-retry-interval': bridge.maxRetryInterval,
    'reconnect-attempts': bridge.reconnectAttempts,
    'use-duplicate-detection': bridge.duplicateDetection,
    user: bridge.user,
  };
}

/** `createBridge` answers success and makes nothing if the queue or a connector is missing. */
async function missingParts(survey: Survey, { queue, staticConnectors }: BridgeDefinition): Promise<Hazard[]> {
  const [source, connectors] = await Promise.all([survey.queue(queue), survey.connectors()]);
  const hazards = staticConnectors
    .filter((name) => !connectors.has(name))
    .map((name) => `The broker has no connector named ${JSON.stringify(name)}. Add it to <connectors> in broker.xml.`)
    .map((message) => hazard('BLOCKING', 'CONNECTOR_MISSING', message));
  if (source) return hazards;
  const message = `The queue ${JSON.stringify(queue)} does not exist. Install it first.`;
  return [{ ...hazard('BLOCKING', 'SOURCE_MISSING', message), awaits: awaited.queue(queue) }, ...hazards];
}

/** Seen on 2.57, and not on 2.40. Tapline cannot try the login first, as only the broker reaches the target. */
async function refusedLoginHazards(survey: Survey): Promise<Hazard[]> {
  const { Version } = await survey.facts();
  const message = `If the target refuses this bridge's login, or its right to send, Artemis ${Version} may stop every bridge and cluster connection of this node until its restart. Check the login on the target first.`;
  return isVersionBefore(Version, 2, 41) ? [] : [hazard('HARMFUL', 'MAY_STOP_BRIDGES', message)];
}

const UNSHOWN = ['user', 'passwordEnv', 'onDrift'];
const AS_RECORDED = 'that of the spec';

/**
 * A bridge has no update, and never shows its login. So each new generation is made anew, and counts as found only
 * once the record or this gateway's memory says that it was written. Messages wait in the queue meanwhile.
 */
export class Bridges {
  readonly #allowed: readonly string[];
  /** Which install was last written, by node and name. */
  readonly #written = new Map<string, string>();

  /** `allowed` names the variables that may be read. */
  constructor(allowed: readonly string[] = []) {
    this.#allowed = allowed;
  }

  /** It does not quote a name that is not allowed, which may be a password put in the wrong field. */
  passwordHazards(variable: string | null): Hazard[] {
    if (variable === null) return [];
    if (!this.#allowed.includes(variable)) {
      const message = "`passwordEnv` must name a variable that `bridgePasswords` lists in this broker's configuration.";
      return [invalidField('PASSWORD_UNAVAILABLE', 'passwordEnv', message)];
    }
    const message = `The variable ${variable} is empty or not set in the gateway's environment.`;
    return process.env[variable] ? [] : [hazard('BLOCKING', 'PASSWORD_UNAVAILABLE', message)];
  }

  async observe(survey: Survey, resource: OwnedBridge): Promise<Observed> {
    const { name, spec, id, generation, installedAt } = resource;
    const [item, hazards] = await Promise.all([survey.bridge(name), missingParts(survey, spec)]);
    const object = (bridge: BridgeDefinition, rest: object): BrokerObject => {
      const shown = Object.fromEntries(Object.entries(bridge).filter(([key]) => !UNSHOWN.includes(key)));
      return { kind: 'BRIDGE', name, stage: 0, spec: { ...shown, ...rest }, anchor: bridge.queue };
    };
    const install = `${id} ${generation} ${installedAt.getTime()}`;
    const fields = {
      name,
      ...bridgeFields(spec),
      'filter-string': spec.filter,
      'static-connectors': spec.staticConnectors,
    };
    const wanted = {
      ...object(spec, { login: AS_RECORDED, started: true, transformer: null, discoveryGroup: null }),
      payload: [
        JSON.stringify(fields, (_key, value) => value ?? undefined),
        install,
        ...(spec.passwordEnv === null ? [] : [spec.passwordEnv]),
      ],
    };
    if (!item) return { wanted: [wanted], found: [], hazards: [...hazards, ...(await refusedLoginHazards(survey))] };

    const applied = appliedOn(resource.status, survey.node.name, survey.node.identity) ?? CLAIMED;
    const isCurrent =
      [generation, CLAIMED].includes(applied) ||
      this.#written.get(`${survey.node.name} ${name}`) === install ||
      // Adopted as it is, with whatever login it has.
      (generation === 1 && spec.user === null);
    const found = object(bridgeDefinition(item), {
      login: isCurrent ? AS_RECORDED : 'an earlier one',
      started: item.started,
      transformer: item.transformer?.className ?? null,
      discoveryGroup: item.discoveryGroup,
    });
    const isAsWanted = differingKeys(wanted, found).length === 0;
    if (!isAsWanted) hazards.push(...(await refusedLoginHazards(survey)));
    if (!isAsWanted && resource.adoptedAt && spec.user === null) {
      const message = `The bridge ${JSON.stringify(name)} has to be made anew. It was adopted, and the broker does not show its login, so it would have none. Give \`user\` and \`passwordEnv\`.`;
      hazards.push(hazard('HARMFUL', 'LOGIN_LOST', message));
    }
    if (isAsWanted && item.connected === false) {
      const message = `The bridge ${JSON.stringify(name)} is not connected, so messages wait in its queue. If that lasts, check its target and its login.`;
      hazards.push(hazard('NOTICE', 'NOT_CONNECTED', message));
    }
    return { wanted: [wanted], found: [found], hazards };
  }

  async preflight(survey: Survey, { name, spec }: OwnedBridge, previous: Resource | null): Promise<Hazard[]> {
    const [item, queue] = await Promise.all([survey.bridge(name), survey.queue(spec.queue)]);
    const isReading = item?.queue === spec.queue || (previous?.kind === 'BRIDGE' && previous.spec.queue === spec.queue);
    if (!queue || queue.consumerCount === '0' || isReading) return [];
    const message = `The queue ${JSON.stringify(spec.queue)} has ${counted(BigInt(queue.consumerCount), 'consumer')}, and the bridge would take its share of the messages. To copy them instead, bridge a queue that a divert feeds.`;
    return [hazard('HARMFUL', 'TAKES_FROM_CONSUMERS', message)];
  }

  async apply(node: ArtemisNode, { action, object: { name, payload = [] } }: Step): Promise<void> {
    const [json = '', install = '', variable = null] = payload;
    // Before anything is destroyed: the configuration or the environment may have changed since the install.
    const [unavailable] = this.passwordHazards(variable);
    if (unavailable) throw new Failure('REFUSED', unavailable.message);
    const key = `${node.name} ${name}`;
    this.#written.delete(key);
    if (action !== 'create') await node.write('destroyBridge', name);
    if (action === 'remove') return;
    const password = variable === null ? undefined : process.env[variable];
    await node.write('createBridge', JSON.stringify({ ...JSON.parse(json), password })).catch((error: unknown) => {
      if (!password || !(error instanceof Failure) || error.code !== 'REFUSED') throw error;
      throw new Failure(
        'REFUSED',
        "The broker failed to call createBridge. Its words may quote the password: see the broker's log.",
      );
    });
    this.#written.set(key, install);
  }
}
