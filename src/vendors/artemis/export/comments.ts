const WIDTH = 110;

export const SCOPE = [
  "This holds the broker's diverts, and the address and security settings that Tapline owns. It is not a whole configuration.",
  'Artemis does not list the matches of its settings, so any that somebody else made are not here. Nor are the addresses, queues and bridges that Tapline does not own, its taps or the diverts that the broker makes for retroactive addresses.',
];

export const MASKING =
  "A setting that was made over management masks the file's entry for the same match. Once the broker has read the file, release Tapline's records.";

export function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/**
 * Paragraphs as lines that are safe in a comment of either kind of file. Notes quote names, and the broker replaces
 * placeholders even inside comments.
 */
export function commentLines(paragraphs: readonly string[]): string[] {
  return paragraphs.flatMap((paragraph, index) => {
    const safe = paragraph.replace(/[^ -~]|(?<=-)-|(?<=\$)\{/g, unicodeEscape);
    const lines = safe.match(new RegExp(`\\S.{0,${WIDTH}}(?= |$)|\\S+`, 'g')) ?? [];
    return index === 0 ? lines : ['', ...lines];
  });
}
