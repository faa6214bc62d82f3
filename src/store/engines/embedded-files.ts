import { fdatasyncSync } from 'node:fs';
import { NodeFS } from '@electric-sql/pglite/nodefs';

/** The part of Emscripten's bridge to Node's files that PGlite's types leave out. */
interface Bridge {
  stream_ops: { fsync?(stream: { nfd: number }): number };
  tryFSOperation(operation: () => void): void;
}

function addSync(module: unknown): void {
  const bridge = (module as { NODEFS: Bridge }).NODEFS;
  bridge.stream_ops.fsync = ({ nfd }) => {
    // Hands a failure to PostgreSQL as its errno.
    bridge.tryFSOperation(() => fdatasyncSync(nfd));
    return 0;
  };
}

/** PGlite's own files answer `fsync` with success, and do nothing. These pass it on to the system. */
export class SyncedFiles extends NodeFS {
  override async init(...details: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(...details);
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [addSync, ...(emscriptenOpts.preRun ?? [])] } };
  }
}
