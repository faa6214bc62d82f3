import { writeFileSync } from 'node:fs';
import { schema } from '../src/gateway.ts';
import { printWhole } from './print-schema.ts';

writeFileSync(new URL('../schema/schema.graphql', import.meta.url), printWhole(schema));
