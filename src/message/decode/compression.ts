import {
  brotliCompressSync,
  brotliDecompressSync,
  deflateRawSync,
  deflateSync,
  gunzipSync,
  gzipSync,
  inflateRawSync,
  inflateSync,
} from 'node:zlib';
import { init as loadZstd, decompress as unzstd, compress as zstd } from '@bokuweb/zstd-wasm';
import type { Compression } from '../../model/decoding.ts';
import { messageOf } from '../../model/failure.ts';
import { MAX_INFLATED_BYTES, Undecodable } from './limits.ts';

// Node 20 has no Zstandard.
await loadZstd();

const BOUNDED = { maxOutputLength: MAX_INFLATED_BYTES };
/** An empty frame that states no size. The library would otherwise allocate whatever the first frame states. */
const UNSIZED_FRAME = Buffer.from('28b52ffd0000010000', 'hex');
const ZSTD_NO_ROOM = 'code -70';

/** Whether they start as that compression's do. Brotli has no signature. */
export function hasSignature(compression: Compression, bytes: Buffer): boolean {
  const start = bytes.length < 2 ? 0 : bytes.readUInt16BE();
  if (compression === 'DEFLATE') return (start & 0x8f00) === 0x0800 && start % 31 === 0;
  return start === { GZIP: 0x1f8b, ZSTD: 0x28b5, BROTLI: -1 }[compression];
}

const INFLATE: Record<Compression, (bytes: Buffer) => Buffer> = {
  GZIP: (bytes) => gunzipSync(bytes, BOUNDED),
  // .NET leaves the header out.
  DEFLATE: (bytes) => (hasSignature('DEFLATE', bytes) ? inflateSync : inflateRawSync)(bytes, BOUNDED),
  BROTLI: (bytes) => brotliDecompressSync(bytes, BOUNDED),
  ZSTD: (bytes) =>
    Buffer.from(unzstd(Buffer.concat([UNSIZED_FRAME, bytes]), { defaultHeapSize: MAX_INFLATED_BYTES }).buffer),
};

export function inflate(compression: Compression, bytes: Buffer): Buffer {
  try {
    return INFLATE[compression](bytes);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' || messageOf(error).endsWith(ZSTD_NO_ROOM)) {
      throw new Undecodable('TOO_LARGE', `The body inflates past ${MAX_INFLATED_BYTES / 2 ** 20} MiB.`);
    }
    const cause = compression === 'ZSTD' ? '' : `: ${messageOf(error)}`;
    throw new Undecodable('MALFORMED', `The body is not valid ${compression.toLowerCase()}${cause}.`);
  }
}

/** `inflate` in reverse. `like` shows whether a header is wanted. */
export function deflateLike(compression: Compression, content: Buffer, like: Buffer): Buffer {
  const DEFLATE = hasSignature('DEFLATE', like) ? deflateSync : deflateRawSync;
  return Buffer.from({ GZIP: gzipSync, DEFLATE, BROTLI: brotliCompressSync, ZSTD: zstd }[compression](content));
}
