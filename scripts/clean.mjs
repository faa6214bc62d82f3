// The compiler never deletes, so the output of a source file that is gone would be run and packed.
import { rmSync } from 'node:fs';

rmSync(new URL('../dist', import.meta.url), { recursive: true, force: true });
