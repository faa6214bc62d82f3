// Each reason completes a sentence about the text, and never quotes it: it may be a secret.

/** Outside XML 1.0's characters, even as a reference. With the `u` flag, a surrogate matches only if it is alone. */
const NOT_XML = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

/** Both kinds of file have placeholders replaced after their escapes are undone, so no escape protects one. */
export function whyNotLiteral(text: string): string | null {
  return text.includes('${') ? 'holds `${`, which the broker reads as the start of a placeholder' : null;
}

/** Why an attribute in broker.xml cannot give the broker this very text, or null. */
export function whyNotAttribute(text: string): string | null {
  const code = NOT_XML.exec(text)?.[0].charCodeAt(0);
  if (code === undefined) return whyNotLiteral(text);
  return `holds the character U+${code.toString(16).toUpperCase().padStart(4, '0')}, which XML does not allow`;
}

/** As `whyNotAttribute`, for an element's content. */
export function whyNotContent(text: string): string | null {
  const isPadded = /^[\t\n\r ]|[\t\n\r ]$/.test(text);
  return isPadded ? 'starts or ends with white space, which the broker trims from broker.xml' : whyNotAttribute(text);
}
