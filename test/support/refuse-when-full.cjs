// Loaded first in the embedded store's thread: once a simulated disk has a filler, files grow only as far as they fit.
const fs = require('node:fs');
const { join } = require('node:path');

const { root, size } = JSON.parse(process.env.TAPLINE_TEST_SIMULATED_DISK);
const sizeOf = (name) => fs.statSync(join(root, name), { throwIfNoEntry: false })?.size ?? 0;
const { writeSync } = fs;
let [filled, free] = [0, 0];

fs.writeSync = (descriptor, buffer, offset, length, position) => {
  const filler = sizeOf('filler');
  const growth = filler > 0 && position >= 0 ? position + length - fs.fstatSync(descriptor).size : 0;
  if (growth <= 0) return writeSync(descriptor, buffer, offset, length, position);
  // Measuring is slow, so it waits until the last measure is used up or out of date.
  if (growth > free || filler !== filled) {
    filled = filler;
    free = fs.readdirSync(root, { recursive: true }).reduce((rest, name) => rest - sizeOf(name), size);
  }
  const taken = Math.max(Math.min(growth, free), 0);
  const fitting = length - growth + taken;
  if (fitting <= 0) throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
  free -= taken;
  return writeSync(descriptor, buffer, offset, fitting, position);
};
