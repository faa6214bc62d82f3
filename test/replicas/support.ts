import { expect } from 'vitest';

export const gatewaysOf = async (gateway) =>
  (await gateway.data('{ gateways { id hostName startedAt taps } }')).gateways;

export const loadsOf = async (gateway) => (await gatewaysOf(gateway)).map(({ taps }) => taps);

export const writerOf = async (gateway, name: string) =>
  (await gateway.data('query ($name: String!) { tap(name: $name) { writer } }', { name })).tap.writer;

export async function expectLoads(gateway, loads: number[]) {
  await expect.poll(async () => (await loadsOf(gateway)).toSorted(), { interval: 20 }).toEqual(loads);
}
