// check-schema.ts <released> <current>: exits with 1 if a client of the released schema could break on the current one,
// unless the changelog names what breaks, as in "`Type.field` is now …".
import { readFileSync } from 'node:fs';
import { CriticalityLevel, diff } from '@graphql-inspector/core';
import { buildSchema } from 'graphql';

const [released, current] = process.argv.slice(2).map((file) => buildSchema(readFileSync(file, 'utf8')));
if (!released || !current) throw new Error('Expected two schema files: the released one, then the current one.');

const changes = await diff(released, current);
const at = (level: CriticalityLevel): typeof changes =>
  changes.filter(({ criticality }) => criticality.level === level);
const changelog = readFileSync(new URL('../CHANGELOG.md', import.meta.url), 'utf8');
const breaking = at(CriticalityLevel.Breaking).filter(({ path }) => !changelog.includes(`\`${path}\` is now`));

for (const { message } of at(CriticalityLevel.Dangerous)) console.log(`Dangerous: ${message}`);
for (const { message } of breaking) console.log(`Breaking: ${message}`);
console.log(`Changes since the release: ${changes.length}, of which ${breaking.length} breaking.`);
process.exitCode = breaking.length > 0 ? 1 : 0;
