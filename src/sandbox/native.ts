import { untilReady } from './readiness.ts';
import type { Instance } from './server.ts';
import type { Command, Running, Workspace } from './workspace.ts';

const STOP_LIMIT_MS = 30_000;

export interface NativeServer {
  label: string;
  command: Command;
  stopSignal: NodeJS.Signals;
  probe(): Promise<void>;
}

/** A server that is a process on this machine. It owns the workspace from here on. */
export function nativeInstance(workspace: Workspace, server: NativeServer): Instance {
  let running: Running | undefined;
  return {
    async start(signal): Promise<void> {
      if (running?.alive()) return;
      const child = workspace.spawn(server.command);
      running = child;
      try {
        await untilReady({ ...child, label: server.label, probe: server.probe }, signal);
      } catch (error) {
        await child.kill();
        throw error;
      }
    },
    async stop(): Promise<void> {
      if (!running) return;
      const impatience = setTimeout(running.kill, STOP_LIMIT_MS);
      running.signal(server.stopSignal);
      await running.exited;
      clearTimeout(impatience);
    },
    kill: async () => running?.kill(),
    destroy: workspace.destroy,
    log: async () => running?.log() ?? '',
  };
}
