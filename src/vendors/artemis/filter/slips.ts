import { type Token, tokenize } from './tokens.ts';

// `queue <> "PAYMENTS"` and `queue <> PAYMENTS` compare two headers. The broker takes both, and since no message has the
// second header, they are true of every message.

/** A header that is compared with another, and so may have been meant as text. */
export interface Suspect {
  /** As the filter spells it. */
  name: string;
  isQuoted: boolean;
}

const bare = ({ text }: Token): string => (text.startsWith('"') ? text.slice(1, -1).replaceAll('""', '"') : text);

/** Of a valid filter, likeliest first. Whoever tests a header with IS NULL or IS NOT NULL has thought of its absence. */
export function suspectsIn(filter: string): Suspect[] {
  const tokens = tokenize(filter.replace(/^\uFEFF/, '')).filter(({ kind }) => kind !== '(' && kind !== ')');
  const tested = new Set(tokens.filter((_, at) => tokens[at + 1]?.kind === 'IS').map(bare));
  const suspects = tokens.flatMap(({ kind }, at): Suspect[] => {
    const names = [tokens[at + 1], tokens[at - 1]].filter((side): side is Token => side?.kind === 'name');
    if ((kind !== '<>' && kind !== '=') || names.length < 2) return [];
    const untested = names.filter((name) => !tested.has(bare(name)));
    return untested.map(({ text }) => ({ name: text, isQuoted: text.startsWith('"') }));
  });
  const distinct = [...new Map(suspects.map((suspect) => [suspect.name, suspect])).values()];
  return distinct.sort((a, b) => Number(b.isQuoted) - Number(a.isQuoted));
}

/** The cause and the remedy. */
export function explainSlip({ name, isQuoted }: Suspect): string {
  const text = `'${(isQuoted ? name.slice(1, -1) : name).replaceAll("'", "''")}'`;
  return `${isQuoted ? 'Double quotes name' : 'A bare word names'} a header, so ${name} is not text. For text, use single quotes: ${text}. If you mean the header, add AND ${name} IS NOT NULL.`;
}

/** For a filter that is installed before there is a message to check it on. Only one that takes messages is held to bare words. */
export function slipIn(filter: string, takesMessages: boolean): string | null {
  const slip = suspectsIn(filter).find(({ isQuoted }) => isQuoted || takesMessages);
  return slip ? explainSlip(slip) : null;
}
