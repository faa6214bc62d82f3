import type { ExportFacet } from './model.ts';
import { brokerProperties } from './properties.ts';
import { brokerXml } from './xml.ts';

export const artemisExport: ExportFacet = { xml: brokerXml, properties: brokerProperties };
