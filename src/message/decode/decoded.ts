import type { Compression, DecodeError, Decoding } from '../../model/decoding.ts';
import { messageOf } from '../../model/failure.ts';
import type { Envelope, Message } from '../../model/message.ts';
import { readValue } from '../amqp/reader.ts';
import { toJson } from '../amqp/spelling.ts';
import { readCbor } from './cbor.ts';
import { charsetOf, hasControls, textOf, UTF_8 } from './charset.ts';
import { hasSignature, inflate } from './compression.ts';
import { byContentEncoding, byContentType, type Format } from './declared.ts';
import { parseJson } from './json.ts';
import { tooDeep, Undecodable } from './limits.ts';
import { readMessagePack } from './messagepack.ts';
import { pickerOf } from './spec.ts';
import { Tree } from './tree.ts';
import { declaredEncoding, readXml } from './xml.ts';

/** How to read one body. Without a format it is text, which may be JSON. */
interface Plan {
  compressions: readonly Compression[];
  charset?: string | undefined;
  format?: Format | 'AMQP' | undefined;
  /** A declaration that cannot be followed, so the bytes are taken as they are. */
  unknown?: string | undefined;
  wasXml?: boolean;
}

const NAMES = {
  JSON: 'JSON',
  XML: 'XML',
  CBOR: 'CBOR',
  MESSAGEPACK: 'MessagePack',
  PROTOBUF: 'Protobuf',
  AVRO: 'Avro',
  AMQP: 'AMQP',
};
const LONGEST_ERROR = 300;
const NOT_YET = Symbol('not yet');

const isTextual = (format: Plan['format']): boolean => format === undefined || format === 'JSON' || format === 'XML';

/** For each step the message's own word counts, and then the tap's. */
function planFor({ envelope, body }: Message, tap: Decoding): Plan {
  const { bodyKind, contentType = '', contentEncoding = '', maskedBody } = envelope;
  if (bodyKind === 'MAP' || bodyKind === 'LIST') return { compressions: [], format: 'AMQP' };
  const [type, encoding] = [byContentType(contentType), byContentEncoding(contentEncoding)];
  const ofTap = tap.format ?? (tap.protobuf && 'PROTOBUF') ?? (tap.avro && 'AVRO');
  const format = type.format ?? ((bodyKind === 'TEXT' || type.isText) && !isTextual(ofTap) ? undefined : ofTap);
  if (maskedBody) return { compressions: [], charset: UTF_8, format: 'JSON', wasXml: format === 'XML' };
  // Text reaches us as UTF-8, whatever it was when it was sent.
  if (bodyKind === 'TEXT') {
    return {
      compressions: [],
      charset: UTF_8,
      format,
      unknown: encoding.compressions?.[0] ? contentEncoding : encoding.unknown,
    };
  }
  // A content type alone leaves open whether the body is compressed.
  const isPacked = tap.compression && (!(type.format || type.isText) || hasSignature(tap.compression, body));
  const compressions = encoding.compressions ?? (isPacked ? [tap.compression as Compression] : []);
  const unknown = encoding.unknown ?? (isTextual(format) ? type.unknown : undefined);
  return { compressions, charset: type.charset ?? encoding.charset, format, unknown };
}

function cannotFollow(declaration: string): Undecodable {
  return new Undecodable(
    'UNSUPPORTED',
    `The body is declared as ${JSON.stringify(declaration)}, which Tapline cannot follow.`,
  );
}

let count = 0;

/** How many bodies this process has decoded. */
export const decodedCount = (): number => count;

/** The one view of a stored body: inflated, then read by its charset or its format. Parsing waits until it is needed. */
export class Decoded {
  readonly format: Plan['format'];
  /** It is XML, or was until a mask made JSON of it. */
  readonly isXml: boolean;
  readonly tree: Tree;
  /** In the order of undoing. */
  readonly compressions: readonly Compression[];
  /** What its text was read in. */
  charset: string | undefined;
  /** Of the inflated bytes. */
  readonly size: number = 0;
  readonly #envelope: Envelope;
  readonly #tap: Decoding;
  /** Null if nothing is left to parse. */
  #content: Buffer | null = null;
  #text: string | null = null;
  #json: unknown = NOT_YET;
  #error: DecodeError | null = null;
  #spelled: string | undefined;

  constructor(message: Message, tap: Decoding = {}, isForMask = false) {
    count++;
    const plan = planFor(message, tap);
    this.format = plan.format;
    this.compressions = plan.compressions;
    this.isXml = plan.wasXml ?? plan.format === 'XML';
    this.tree = new Tree(isForMask);
    this.#envelope = message.envelope;
    this.#tap = tap;
    try {
      this.#content = this.#unpack(message, plan);
      this.size = this.#content?.length ?? 0;
    } catch (error) {
      this.#fail(error);
    }
  }

  get isBinary(): boolean {
    return !isTextual(this.format);
  }

  /** It may have fields that `json` does not show, since nothing says that it is XML, or which binary format. */
  get mayHideFields(): boolean {
    if (this.format !== undefined || this.json !== undefined || this.#text === null) return false;
    return /^\s*</.test(this.#text) || hasControls(this.#text);
  }

  /** Of a binary format, its JSON. Of a cut body, the start. */
  get text(): string | null {
    return this.isBinary && this.format !== 'AMQP' ? this.jsonText : this.#text;
  }

  /** Undefined if the body has none. */
  get json(): unknown {
    this.#parse();
    return this.#json;
  }

  /** What `json` is parsed from, which may be cut or not be JSON; for any other format, `json` as text. */
  get jsonText(): string | null {
    if (this.format === undefined || this.format === 'JSON') return this.#text;
    this.#spelled ??= JSON.stringify(this.json);
    return this.#spelled ?? null;
  }

  /** Why a view is missing, or may be wrong. Text that claims no format is whole without being JSON. */
  get error(): DecodeError | null {
    this.#parse();
    return this.#error;
  }

  #unpack({ envelope, body }: Message, { compressions, charset, format, unknown }: Plan): Buffer | null {
    const { bodyKind, withheld, truncated = false } = envelope;
    if (withheld) throw new Undecodable('WITHHELD', "The tap's mask kept the body out of the store.");
    if (bodyKind === 'OBJECT') throw new Undecodable('UNSUPPORTED', 'The body is an object, which stays bytes.');
    if (truncated) this.#error = { code: 'CUT', message: 'The body was over `capture.maxBodyBytes`, and is cut.' };
    // In Protobuf, no bytes are a message of defaults.
    if ((body.length === 0 || bodyKind === 'EMPTY') && (format !== 'PROTOBUF' || truncated)) {
      this.#text = bodyKind === 'EMPTY' ? null : '';
      return null;
    }
    if (unknown !== undefined) this.#fail(cannotFollow(unknown));
    const content = body.length === 0 ? body : compressions.reduce((bytes, each) => inflate(each, bytes), body);
    if (isTextual(format)) this.#text = this.#textIn(content, charset, truncated);
    return truncated ? null : content;
  }

  #textIn(content: Buffer, declared: string | undefined, isCut: boolean): string {
    const usual = (this.#tap.charset && charsetOf(this.#tap.charset)) || UTF_8;
    const label = !declared && this.format === 'XML' && declaredEncoding(content);
    const charset = declared ?? (label ? charsetOf(label) : usual);
    if (!charset) throw cannotFollow(String(label));
    this.charset = charset;
    const text = textOf(content, charset, isCut);
    if (text !== null) return text;
    if (declared || this.#tap.charset || this.format)
      throw new Undecodable('MALFORMED', `The body is not text in ${charset}.`);
    throw new Undecodable(
      'UNDECLARED',
      "The body is not UTF-8, and does not declare what it is. Say that in the tap's `decode`.",
    );
  }

  #parse(): void {
    if (this.#json !== NOT_YET) return;
    this.#json = undefined;
    try {
      if (this.#content) this.#json = this.#read(this.#content);
    } catch (error) {
      if (this.format || !(error instanceof SyntaxError)) this.#fail(error);
    }
    this.#content = null;
  }

  #read(content: Buffer): unknown {
    const { format, tree } = this;
    if (format === 'AMQP') return toJson(readValue(content));
    if (format === 'CBOR') return readCbor(content, tree);
    if (format === 'MESSAGEPACK') return readMessagePack(content, tree);
    if (format === 'XML') return readXml(this.#text as string, tree);
    if (format !== 'PROTOBUF' && format !== 'AVRO') return parseJson(this.#text as string);
    if (this.#tap[format === 'AVRO' ? 'avro' : 'protobuf'])
      return pickerOf(this.#tap)(this.#envelope).read(content, tree);
    throw new Undecodable('NO_SCHEMA', `The body is ${NAMES[format]}. Give its schema in the tap's \`decode\`.`);
  }

  /** The first cause is kept, since it explains the others. */
  #fail(cause: unknown): void {
    const said = messageOf(cause).replace(/\.$/, '');
    const known = /^max depth exceeded$|^Maximum call stack|nested more than/.test(said) ? tooDeep() : cause;
    const { code, message } =
      known instanceof Undecodable
        ? known
        : ({ code: 'MALFORMED', message: `The body is not valid ${NAMES[this.format ?? 'JSON']}: ${said}.` } as const);
    this.#error ??= { code, message: message.slice(0, LONGEST_ERROR).replace(/\p{Cs}/gu, '\ufffd') };
  }
}
