import { isGap, type LogEntry } from '../../model/log.ts';
import { builder } from '../builder.ts';
import { GapType } from './gap.ts';
import { CapturedMessage } from './message.ts';

export const CaptureEntry = builder.unionType('CaptureEntry', {
  description: "What stands at one place in a tap's history.",
  types: [CapturedMessage, GapType],
  resolveType: (entry: LogEntry) => (isGap(entry) ? GapType : CapturedMessage),
});
