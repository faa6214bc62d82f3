import { once } from 'node:events';
import type { Logger } from '../model/logger.ts';

/** Past this, a stop is taken to hang. It is under the 30 seconds that Kubernetes allows. */
const STOP_DEADLINE_MS = 25_000;

/** Runs the gateway until SIGTERM or SIGINT. */
export async function runServe({ config: file }: { config: string }): Promise<void> {
  // Loading takes a while, and a signal in that time must find its handler, so the imports come after this.
  const stop = watchStopSignals();
  const [{ loadConfig }, { createLogger }, { warnOfRefusedTokens }] = await Promise.all([
    import('../config/load.ts'),
    import('./logging.ts'),
    import('../access/authenticate.ts'),
  ]);
  const config = await loadConfig(file, process.env);
  const logger = createLogger(config.log.level);
  exitOnCrash(logger);
  warnOfRefusedTokens(config.auth, logger);

  const { startGateway } = await import('../gateway.ts');
  if (stop.aborted) return;
  const gateway = await startGateway(config, logger);
  if (!stop.aborted) {
    logger.info({ url: gateway.url }, 'listening');
    await once(stop, 'abort');
  }
  logger.info({ signal: stop.reason }, 'stopping');
  await gateway.stop();
  logger.info({}, 'stopped');
}

/** A repeat changes nothing: under npm, one Ctrl-C arrives twice. */
function watchStopSignals(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop.abort(signal));
  stop.signal.addEventListener('abort', () => {
    setTimeout(() => {
      process.stderr.write(`The gateway did not stop within ${STOP_DEADLINE_MS / 1000} seconds.\n`);
      process.exit(1);
    }, STOP_DEADLINE_MS).unref();
  });
  return stop.signal;
}

/** Node's own report would print every property of the error, a failed query's parameters included. */
function exitOnCrash(logger: Logger): void {
  process.on('uncaughtException', (err) => {
    logger.error({ err }, 'crashed');
    process.exit(1);
  });
}
