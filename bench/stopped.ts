import { type BenchGateway, prepareGateway, type StoreKind } from './gateway.ts';
import { stopCleanly } from './programs.ts';
import { type BenchTap, installTap } from './tap.ts';

/** A new gateway that has installed one tap, and is stopped again. */
export async function stoppedGateway(
  lab: Parameters<typeof prepareGateway>[0],
  store: StoreKind,
  source: string,
  overrides: object = {},
  settings: Parameters<typeof prepareGateway>[2] = {},
): Promise<{ gateway: BenchGateway; tap: BenchTap }> {
  const gateway = await prepareGateway(lab, store, settings);
  const installer = await gateway.start();
  const tap = await installTap(lab, gateway, source, overrides);
  await stopCleanly(installer);
  return { gateway, tap };
}
