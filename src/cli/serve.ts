import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import type { Logger } from '../model/logger.ts';
import { repeat } from '../model/part.ts';
import { Alarm } from '../model/waiting.ts';
import { EXIT, exitIfHung, exitSoon, stopOn } from './terminal.ts';

/** Past this, a stop is taken to hang. It is under the 30 seconds that Kubernetes allows. */
export const STOP_DEADLINE_MS = 25_000;
/** With memory to spare, V8 lets the heap grow to four times what is alive, and captured messages soon fill that. */
const HEAP_GROWTH = '--heap-growing-percent=100';

/** Runs the gateway until SIGTERM or SIGINT. SIGHUP reloads `auth` and `views`. */
async function runServe({ config: file }: { config: string }): Promise<void> {
  setFlagsFromString(HEAP_GROWTH);
  // Loading takes a while, and a signal in that time must find its handler, so the imports come after this.
  const { signal: stop } = stopOn('SIGTERM', 'SIGINT');
  exitIfHung('gateway', stop, STOP_DEADLINE_MS);
  const hangup = new Alarm();
  process.on('SIGHUP', () => hangup.ring());
  const [{ loadConfig }, { createLogger }, { reloadConfig }] = await Promise.all([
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
  const gateway = await startGateway(config, logger, stop).catch((error: unknown) => {
    if (error !== stop.reason) throw error;
  });
  if (gateway && !stop.aborted) {
    logger.info({ url: gateway.url, file, pid: process.pid }, 'listening');
    const loop = { name: 'reloading', alarm: hangup, waitsFirst: true, signal: stop };
    await repeat(loop, () => reloadConfig({ file, running: config, apply: gateway.reload, logger }));
  }
  logger.info({ signal: stop.reason }, 'stopping');
  await gateway?.stop();
  logger.info({}, 'stopped');
}

/** Node's own report would print every property of the error, a failed query's parameters included. */
function exitOnCrash(logger: Logger): void {
  process.on('uncaughtException', (err) => {
    logger.error({ err }, 'crashed');
    process.exit(1);
  });
}

export const serve = new Command('serve')
  .description('run the gateway')
  .requiredOption('-c, --config <file>', 'the configuration file, in YAML or JSON')
  .action((options) => runServe(options).then(() => exitSoon(EXIT.done)));
