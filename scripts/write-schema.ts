import { writeFileSync } from 'node:fs';
import { printSchema } from 'graphql';
import { schema } from '../src/gateway.ts';

writeFileSync(new URL('../schema/schema.graphql', import.meta.url), `${printSchema(schema)}\n`);
