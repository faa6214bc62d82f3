import { printError } from './terminal.ts';

const WIDTH = 30;
const [REDRAW_MS, LINE_MS] = [100, 10_000];

/** A bar on standard error. Where that is no terminal, a line now and then. */
export class Progress {
  #shownAt = process.stderr.isTTY ? -Infinity : performance.now();
  #isDrawn = false;

  show(done: number, total: number): void {
    const { isTTY } = process.stderr;
    if (performance.now() - this.#shownAt < (isTTY ? REDRAW_MS : LINE_MS)) return;
    this.#shownAt = performance.now();
    const filled = Math.round(WIDTH * Math.min(1, done / Math.max(total, 1)));
    const line = `[${'#'.repeat(filled).padEnd(WIDTH, '.')}] ${done} of ${total}`;
    this.#isDrawn = isTTY === true;
    if (isTTY) process.stderr.write(`\r${line}`);
    else printError(line);
  }

  clear(): void {
    if (this.#isDrawn) process.stderr.write('\r\x1b[K');
    this.#isDrawn = false;
  }
}
