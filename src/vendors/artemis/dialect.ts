import { RESERVED_PREFIX } from '../../model/tap.ts';
import { STOCK_WILDCARDS, type Wildcards } from '../../model/wildcards.ts';
import type { JolokiaClient } from './jolokia/client.ts';
import { exec, isDenied, isMissingOperation, type JolokiaReply } from './jolokia/protocol.ts';

/** How one server is spoken to. Vendors' builds carry newer code under older numbers, so this is found by trying. */
export interface Dialect {
  wildcards: Wildcards;
  /** False if the broker would not tell them and the configuration does not say. They are then the stock ones. */
  knowsWildcards: boolean;
  /** From 2.32. With it came an id cache for each address, and a `destroyDivert` that lasts over a restart. */
  takesSettingsJson: boolean;
  /** From 2.33. */
  takesViewAndEdit: boolean;
  /** From 2.38. The older `updateDivert` stores the divert without its address, and the broker then fails to start. */
  takesDivertJson: boolean;
  /** False for a node that has not been active yet. */
  wasAsked: boolean;
  /** False if a call was denied: a form that could not be tried is taken to be there. */
  isSure: boolean;
}

export function assumedDialect(stated?: Wildcards): Dialect {
  const forms = {
    takesSettingsJson: true,
    takesViewAndEdit: true,
    takesDivertJson: true,
    wasAsked: false,
    isSure: false,
  };
  return { wildcards: stated ?? STOCK_WILDCARDS, knowsWildcards: stated !== undefined, ...forms };
}

/** The usual ones for any number of words come first. */
const CANDIDATES = [...'#>*+.,/-_!"$%&\'(:;<=?@[\\]^`|}~ '];
/** No regular expression starts like this, whichever of its characters are wildcards. */
const UNCOMPILABLE = `${RESERVED_PREFIX.slice(0, -1)}){`;
const ONE_WORD = /\[\^\\Q(.)\\E\]\+/;
const ANY_WORDS = /\(\\Q.\\E\.\+\)\*/;

/** In the match each candidate follows its number, which shows what was replaced. */
function readTranslation(error: string, candidates: readonly string[]): Wildcards | null {
  const replacedBy = (replacement: RegExp): string | undefined =>
    candidates[Number(new RegExp(`x(\\d+)x${replacement.source}`).exec(error)?.[1])];
  const [delimiter, singleWord, anyWords] = [ONE_WORD.exec(error)?.[1], replacedBy(ONE_WORD), replacedBy(ANY_WORDS)];
  return delimiter && singleWord && anyWords ? { delimiter, singleWord, anyWords } : null;
}

/**
 * No attribute shows the syntax. But the broker turns a setting's match into a regular expression before it stores
 * anything, and quotes the result if that does not compile. First it refuses a match with "any words" before its end,
 * so each candidate takes its turn there.
 */
async function learnWildcards(send: (match: string) => Promise<JolokiaReply[]>): Promise<Wildcards | null> {
  for (const last of CANDIDATES) {
    const candidates = [...CANDIDATES.filter((each) => each !== last), last];
    const replies = await send(UNCOMPILABLE + candidates.map((each, index) => `x${index}x${each}`).join(''));
    const errors = replies.map(({ error }) => error).join('\n');
    if (!errors.includes('AMQ229071')) return readTranslation(errors, candidates);
  }
  return null;
}

/** Each of these calls makes the broker throw before it changes anything. */
export async function learnDialect(jolokia: JolokiaClient, broker: string, stated?: Wildcards): Promise<Dialect> {
  const [forms, learnt] = await Promise.all([
    jolokia.query({
      settings: exec(broker, 'addAddressSettings', null, null),
      grants: exec(broker, 'addSecuritySettings', ...Array(13).fill(null)),
      divert: exec(broker, 'createDivert', null),
    }),
    learnWildcards(async (match) => {
      // A user may have the right to only one of the two.
      const answers = await jolokia.query({
        grants: exec(broker, 'addSecuritySettings', match, ...Array(10).fill('')),
        settings: exec(broker, 'addAddressSettings', match, '{}'),
      });
      return Object.values(answers).map(({ reply }) => reply);
    }),
  ]);
  return {
    ...assumedDialect(learnt ?? stated),
    takesSettingsJson: !isMissingOperation(forms.settings.reply),
    takesViewAndEdit: !isMissingOperation(forms.grants.reply),
    takesDivertJson: !isMissingOperation(forms.divert.reply),
    wasAsked: true,
    isSure: !Object.values(forms).some(({ reply }) => isDenied(reply)),
  };
}
