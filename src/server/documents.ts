import type { DocumentNode } from 'graphql';

/** A parsed document takes about a hundred times the memory of its text. */
const KEPT_CHARACTERS = 128 * 1024;
const LONGEST_KEPT = KEPT_CHARACTERS / 8;

/** The valid documents that were used last, so that many callers with one text parse, validate and hold it once. */
export class Documents {
  readonly #documents = new Map<string, DocumentNode>();
  #characters = 0;

  find(text: string): DocumentNode | undefined {
    return this.#documents.get(text);
  }

  keep(text: string, document: DocumentNode): void {
    if (text.length > LONGEST_KEPT) return;
    if (!this.#documents.delete(text)) this.#characters += text.length;
    this.#documents.set(text, document);
    for (const oldest of this.#documents.keys()) {
      if (this.#characters <= KEPT_CHARACTERS) return;
      this.#documents.delete(oldest);
      this.#characters -= oldest.length;
    }
  }
}
