import { ARTEMIS_VERSIONS } from '../../../src/sandbox/artemis.ts';
import { BLIND_SPOT_FAULTS } from './blind-spot-faults.ts';
import { GATEWAY_FAULTS } from './gateway-faults.ts';
import { NETWORK_FAULTS } from './network-faults.ts';
import { randomFrom } from './random.ts';
import { SERVER_FAULTS } from './server-faults.ts';

export const FAULTS = { ...GATEWAY_FAULTS, ...SERVER_FAULTS, ...NETWORK_FAULTS, ...BLIND_SPOT_FAULTS };

/** The run that the environment asks for: each kind once, then as many more as it takes, by weight. */
export function planFrom(env: NodeJS.ProcessEnv) {
  const seed = env.TAPLINE_FAULT_SEED || '1';
  const kinds = env.TAPLINE_FAULT_KINDS ? env.TAPLINE_FAULT_KINDS.split(/\s*,\s*/) : Object.keys(FAULTS);
  const unknown = kinds.find((kind) => !Object.hasOwn(FAULTS, kind));
  if (unknown !== undefined) {
    throw new Error(`TAPLINE_FAULT_KINDS has "${unknown}". The kinds are ${Object.keys(FAULTS).join(', ')}.`);
  }
  if (!/^\d{0,4}$/.test(env.TAPLINE_FAULTS ?? '')) throw new Error('TAPLINE_FAULTS must be a number from 0 to 9999.');
  const count = env.TAPLINE_FAULTS ? Number(env.TAPLINE_FAULTS) : kinds.length;

  const random = randomFrom(seed, 'plan');
  const tickets = kinds.flatMap((kind) => Array(Math.ceil(FAULTS[kind].weight * 2)).fill(kind));
  const faults = random.shuffled(kinds).slice(0, count);
  while (faults.length < count) faults.push(random.pick(tickets));
  return {
    seed,
    isShort: !env.TAPLINE_FAULTS,
    version: random.pick(ARTEMIS_VERSIONS),
    faults: random.shuffled(faults),
    /** The same run again. */
    settings: ['TAPLINE_FAULTS', 'TAPLINE_FAULT_KINDS']
      .filter((name) => env[name])
      .reduce((text, name) => `${text} ${name}=${env[name]}`, `TAPLINE_FAULT_SEED=${seed}`),
  };
}

export type Plan = ReturnType<typeof planFrom>;
