// Loaded first in every thread of a process: prints each write to and sync of a file, once the system has answered.
const fs = require('node:fs');
const { openSync, writeSync } = fs;
const paths = new Map();
const print = (action, path) => path && writeSync(1, `${action} ${path}\n`);

fs.openSync = (path, ...rest) => {
  const descriptor = openSync(path, ...rest);
  paths.set(descriptor, path);
  return descriptor;
};
for (const [name, action] of Object.entries({ writeSync: 'write', fsyncSync: 'sync', fdatasyncSync: 'sync' })) {
  const real = fs[name];
  fs[name] = (descriptor, ...rest) => {
    const result = real(descriptor, ...rest);
    print(action, paths.get(descriptor));
    return result;
  };
}
require('node:module').syncBuiltinESMExports();
