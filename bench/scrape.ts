import { request } from 'undici';
import type { BenchGateway } from './gateway.ts';

/** What a gateway says of itself at /metrics. Counts run from its start. */
export interface Scrape {
  residentBytes: number;
  cpuSeconds: number;
  decodedBodies: number;
  /** Reconcile passes: all, those that left every resource ready, and the time that all took. */
  passes: number;
  convergedPasses: number;
  passSeconds: number;
}

export async function scrape({ url }: BenchGateway): Promise<Scrape> {
  const { statusCode, body } = await request(new URL('/metrics', url));
  const lines = (await body.text()).split('\n');
  if (statusCode !== 200) throw new Error(`/metrics answered ${statusCode}.`);
  const sum = (series: RegExp): number =>
    lines.filter((line) => series.test(line)).reduce((total, line) => total + Number(line.split(' ').at(-1)), 0);
  const residentBytes = sum(/^process_resident_memory_bytes /);
  if (!residentBytes) throw new Error("/metrics does not show the gateway's memory.");
  return {
    residentBytes,
    cpuSeconds: sum(/^process_cpu_seconds_total /),
    decodedBodies: sum(/^tapline_decoded_bodies_total /),
    passes: sum(/^tapline_reconcile_seconds_count/),
    convergedPasses: sum(/^tapline_reconcile_seconds_count.*"converged"/),
    passSeconds: sum(/^tapline_reconcile_seconds_sum/),
  };
}
