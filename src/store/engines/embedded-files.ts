import { fdatasyncSync } from 'node:fs';
import { dirname } from 'node:path';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { Disk } from './disk.ts';

/** The part of Emscripten's bridge to Node's files that PGlite's types leave out. */
interface Bridge {
  stream_ops: {
    fsync?(stream: { nfd: number }): number;
    write(stream: unknown, buffer: Int8Array, offset: number, length: number, position: number): number;
  };
  /** Hands a failure to PostgreSQL as its errno. */
  tryFSOperation(operation: () => unknown): unknown;
}

function amend(bridge: Bridge, disk: Disk): void {
  const { tryFSOperation: tryOnce, stream_ops: streams } = bridge;
  const { write } = streams;
  streams.fsync = ({ nfd }) => {
    // Never twice: after a failed sync, the next reports success for pages that are lost.
    tryOnce(() => fdatasyncSync(nfd));
    return 0;
  };
  // A write that fills the disk is cut short, and only the next one says why.
  streams.write = (stream, buffer, offset, length, position) => {
    for (let done = 0; done < length; ) done += write(stream, buffer, offset + done, length - done, position + done);
    return length;
  };
  bridge.tryFSOperation = (operation) =>
    tryOnce(() => {
      for (;;) {
        try {
          return operation();
        } catch (error) {
          if (!disk.makeRoomAfter(error)) throw error;
        }
      }
    });
}

/** PGlite's own files answer `fsync` with success, and do nothing. These sync, and draw on a full disk's spare. */
export class EmbeddedFiles extends NodeFS {
  override async init(...details: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(...details);
    const disk = new Disk(dirname(this.rootDir));
    const hook = (module: unknown): void => amend((module as { NODEFS: Bridge }).NODEFS, disk);
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [hook, ...(emscriptenOpts.preRun ?? [])] } };
  }
}
