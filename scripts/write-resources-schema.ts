import { writeFileSync } from 'node:fs';
import { schema } from '../src/gateway.ts';
import { resourcesSchema } from './resources-schema.ts';

const file = new URL('../schema/resources.schema.json', import.meta.url);
writeFileSync(file, `${JSON.stringify(resourcesSchema(schema), null, 2)}\n`);
