import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, closeSync, openSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { freePort } from '../../../src/sandbox/server.ts';
import { clientOf } from '../../support/gateway.ts';
import { until } from './until.ts';

const MAIN = join(import.meta.dirname, '../../../dist/cli/main.js');

/** The built `tapline serve`, which keeps its port and its log file through any number of deaths. */
export async function gatewayProcess(name: string, directory: string, config, onProblem: (what: string) => void) {
  const port = await freePort();
  const [configFile, logFile] = [join(directory, `${name}.json`), join(directory, `${name}.log`)];
  let running = null;

  const gateway = {
    ...clientOf(`http://127.0.0.1:${port}/graphql`),
    name,
    /** Started, and not frozen. */
    isServing: false,

    /** Does nothing if it runs. */
    async start(overrides = {}) {
      if (running) return;
      await writeFile(configFile, JSON.stringify({ ...config, listen: { port }, ...overrides }), { mode: 0o600 });
      const log = openSync(logFile, 'a');
      const child = spawn(process.execPath, [MAIN, 'serve', '--config', configFile], { stdio: ['ignore', log, log] });
      closeSync(log);
      const life = { child, isDoomed: false, exited: once(child, 'exit') };
      running = life;
      child.once('exit', (status, signal) => {
        running = null;
        gateway.isServing = false;
        appendFileSync(logFile, `${JSON.stringify({ time: new Date(), msg: 'process ended', status, signal })}\n`);
        if (!life.isDoomed) onProblem(`gateway ${name} ended by itself, with ${signal ?? status}`);
      });
      await until(`gateway ${name} to start`, () => running === life && gateway.data('{ __typename }'));
      if (running !== life) throw new Error(`Gateway ${name} did not start.`);
      gateway.isServing = true;
    },

    /** Resolves with the exit status. */
    async end(signal: 'SIGKILL' | 'SIGTERM') {
      if (!running) return null;
      gateway.isServing = false;
      running.isDoomed = true;
      running.child.kill(signal);
      return (await running.exited)[0];
    },

    freeze() {
      gateway.isServing = false;
      running?.child.kill('SIGSTOP');
    },

    thaw() {
      gateway.isServing = running?.child.kill('SIGCONT') ?? false;
    },
  };
  const killOnExit = () => running?.child.kill('SIGKILL');
  process.once('exit', killOnExit);
  onTestFinished(async () => {
    process.off('exit', killOnExit);
    await gateway.end('SIGKILL');
    await rm(configFile, { force: true });
  });
  return gateway;
}

export type GatewayProcess = Awaited<ReturnType<typeof gatewayProcess>>;
