// Loaded first in the embedded store's thread: once a simulated disk has a filler, files grow only as far as they fit.
const fs = require('node:fs');
const { join } = require('node:path');

const { root, size } = JSON.parse(process.env.TAPLINE_TEST_SIMULATED_DISK);
function sizeOf(name) {
  const stats = fs.statSync(join(root, name), { throwIfNoEntry: false });
  return stats?.isFile() ? stats.size : 0;
}
const { writeSync } = fs;
let [taken, free] = [0, 0];

fs.writeSync = (descriptor, buffer, offset, length, position) => {
  const filler = sizeOf('filler');
  const growth = filler > 0 && position >= 0 ? position + length - fs.fstatSync(descriptor).size : 0;
  if (growth <= 0) return writeSync(descriptor, buffer, offset, length, position);
  // Measuring is slow, so it waits until the last measure is used up or out of date.
  const takenNow = filler + sizeOf('store/tapline.spare');
  if (growth > free || takenNow !== taken) {
    taken = takenNow;
    free = fs.readdirSync(root, { recursive: true }).reduce((rest, name) => rest - sizeOf(name), size);
  }
  const granted = Math.max(Math.min(growth, free), 0);
  const fitting = length - growth + granted;
  if (fitting <= 0) throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
  free -= granted;
  return writeSync(descriptor, buffer, offset, fitting, position);
};
