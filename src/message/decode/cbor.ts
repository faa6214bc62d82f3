import { type DecodeOptions, decode, encode, type TagDecoder, Token, Tokenizer, Type } from 'cborg';
import { decimal, type Rewriter, type Tree, unsignedFrom } from './tree.ts';

const [CHUNKED_BYTES, CHUNKED_TEXT] = [0x5f, 0x7f];

const NUMBERS: Record<string, TagDecoder> = {
  2: (content) => unsignedFrom(content() as Uint8Array),
  3: (content) => -1n - unsignedFrom(content() as Uint8Array),
  4(content) {
    const [exponent, mantissa] = content() as [number, number | bigint];
    return decimal(BigInt(mantissa), -Number(BigInt(exponent)));
  },
};
/** Any other tag stands for its content. */
const tags = new Proxy(NUMBERS, { get: (known, tag: string): TagDecoder => known[tag] ?? ((content) => content()) });
const OPTIONS: DecodeOptions = {
  ...{ useMaps: true, rejectDuplicateMapKeys: true, rejectInvalidUtf8: true, tags },
  ...{ allowBigInt: true, allowIndefinite: true, allowUndefined: true },
};

/** It also joins strings that come in chunks, as Jackson writes long ones, which the library refuses. */
class CountingTokenizer extends Tokenizer {
  readonly #tree: Tree;

  constructor(bytes: Buffer, tree: Tree) {
    super(bytes, OPTIONS);
    this.#tree = tree;
  }

  override next(): Token {
    this.#tree.count(1);
    const head = this.data[this._pos];
    if (head !== CHUNKED_BYTES && head !== CHUNKED_TEXT) return super.next();
    this._pos++;
    const type = head === CHUNKED_TEXT ? Type.string : Type.bytes;
    const chunks: unknown[] = [];
    for (let token = this.next(); token.type !== Type.break; token = this.next()) {
      if (token.type !== type) throw new Error('a string has a chunk of another type');
      chunks.push(token.value);
    }
    return new Token(type, head === CHUNKED_TEXT ? chunks.join('') : Buffer.concat(chunks as Uint8Array[]));
  }
}

export function readCbor(bytes: Buffer, tree: Tree): unknown {
  return tree.json(decode(bytes, { ...OPTIONS, tokenizer: new CountingTokenizer(bytes, tree) }));
}

export const rewriteCbor: Rewriter = (bytes, change) => {
  const sent: unknown = decode(bytes, { useMaps: true, allowBigInt: true });
  // Before `change`, which works in place.
  const hasWideFloats = encode(sent).length !== bytes.length;
  return Buffer.from(encode(change(sent), { mapSorter: () => 0, float64: hasWideFloats }));
};
