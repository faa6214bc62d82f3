import { setFlagsFromString } from 'node:v8';
import type { Logger } from '../model/logger.ts';
import { Alarm } from '../model/waiting.ts';
import { exitIfHung } from './terminal.ts';

/** Past this, a stop is taken to hang. It is under the 30 seconds that Kubernetes allows. */
const STOP_DEADLINE_MS = 25_000;
/** With memory to spare, V8 lets the heap grow to four times what is alive, and captured messages soon fill that. */
const HEAP_GROWTH = '--heap-growing-percent=100';

/** Runs the gateway until SIGTERM or SIGINT. SIGHUP reloads `auth`. */
export async function runServe({ config: file }: { config: string }): Promise<void> {
  setFlagsFromString(HEAP_GROWTH);
  // Loading takes a while, and a signal in that time must find its handler, so the imports come after this.
  const stop = watchStopSignals();
  const hangups = watchHangups(stop);
  const [{ loadConfig }, { createLogger }, { reloadAuth }] = await Promise.all([
    import('../config/load.ts'),
    import('./logging.ts'),
    import('../config/reload.ts'),
    import('../vendors/index.ts'),
  ]);
  const config = await loadConfig(file, process.env);
  const logger = createLogger(config.log.level);
  exitOnCrash(logger);

  const { startGateway } = await import('../gateway.ts');
  if (stop.aborted) return;
  const gateway = await startGateway(config, logger);
  if (!stop.aborted) {
    logger.info({ url: gateway.url, file, pid: process.pid }, 'listening');
    for await (const _ of hangups) await reloadAuth({ file, running: config, apply: gateway.reload, logger });
  }
  logger.info({ signal: stop.reason }, 'stopping');
  await gateway.stop();
  logger.info({}, 'stopped');
}

/** A repeat changes nothing: under npm, one Ctrl-C arrives twice. */
function watchStopSignals(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop.abort(signal));
  exitIfHung('gateway', stop.signal, STOP_DEADLINE_MS);
  return stop.signal;
}

/** Listens from the call on. Signals that come while the reader is busy count as one. */
function watchHangups(stop: AbortSignal): AsyncIterable<void> {
  const alarm = new Alarm();
  let isDue = false;
  process.on('SIGHUP', () => {
    isDue = true;
    alarm.ring();
  });
  return (async function* () {
    while (!stop.aborted) {
      if (isDue) {
        isDue = false;
        yield;
      } else await alarm.wait(Number.POSITIVE_INFINITY, stop);
    }
  })();
}

/** Node's own report would print every property of the error, a failed query's parameters included. */
function exitOnCrash(logger: Logger): void {
  process.on('uncaughtException', (err) => {
    logger.error({ err }, 'crashed');
    process.exit(1);
  });
}
