import { readFileSync, writeFileSync } from 'node:fs';
import { GENERATED_PAGES, withTables } from './docs/pages.ts';

for (const page of GENERATED_PAGES) writeFileSync(page, withTables(readFileSync(page, 'utf8')));
