import { readFileSync, writeFileSync } from 'node:fs';
import { REFERENCE_PAGES, withTables } from './docs/pages.ts';

for (const page of REFERENCE_PAGES) writeFileSync(page, withTables(readFileSync(page, 'utf8')));
