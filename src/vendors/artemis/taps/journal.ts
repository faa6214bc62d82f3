import type { NodeFacts } from '../node.ts';

export interface JournalFacts {
  JournalBufferSize: number;
  JournalFileSize: number;
}

export const JOURNAL_ATTRIBUTES: (keyof JournalFacts)[] = ['JournalBufferSize', 'JournalFileSize'];

/** The largest record that the journal takes; null without persistence. */
export function journalRecordLimit(facts: NodeFacts, journal: JournalFacts): number | null {
  const { JournalBufferSize, JournalFileSize } = journal;
  return facts.PersistenceEnabled ? Math.min(JournalBufferSize || JournalFileSize, JournalFileSize) : null;
}
