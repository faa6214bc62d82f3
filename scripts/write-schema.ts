import { writeFileSync } from 'node:fs';
import { schema } from '../src/gateway.ts';
import { configurationSchema } from './configuration-schema.ts';
import { printWhole } from './print-schema.ts';

writeFileSync(new URL('../schema/schema.graphql', import.meta.url), printWhole(schema));
writeFileSync(new URL('../schema/tapline.schema.json', import.meta.url), configurationSchema());
