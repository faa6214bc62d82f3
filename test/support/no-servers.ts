import { ChildProcess } from 'node:child_process';
import { afterAll, expect } from 'vitest';

// Unit tests need no server and no build. A server is a process, or for the embedded store a thread: both are refused.
// The file fails as well, in case the test catches the error.

const refused: string[] = [];

function refuse(what: string): never {
  refused.push(what);
  throw new Error(`A unit test may not start ${what}. Take ".unit" out of the file's name.`);
}

const { spawn } = ChildProcess.prototype;
ChildProcess.prototype.spawn = function (options) {
  // It is the tests' client for SSE.
  return options.file === 'curl' ? spawn.call(this, options) : refuse(options.file);
};

const onWorker = () => refuse('a worker thread');
process.on('worker', onWorker);

afterAll(() => {
  ChildProcess.prototype.spawn = spawn;
  process.off('worker', onWorker);
  expect(refused, 'what this unit test tried to start').toEqual([]);
});
