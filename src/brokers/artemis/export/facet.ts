import type { ExportFacet } from '../../../model/export.ts';

export const artemisExport: ExportFacet = {};
