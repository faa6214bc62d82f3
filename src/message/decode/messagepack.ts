import { Decoder, decode, encode } from '@msgpack/msgpack';
import type { Rewriter, Tree } from './tree.ts';

type Containers = Record<'pushArrayState' | 'pushMapState', (size: number) => void>;

function membersIn(json: unknown): number {
  const members = typeof json === 'object' && json !== null && !Buffer.isBuffer(json) ? Object.values(json) : [];
  return members.reduce((count: number, member) => count + 1 + membersIn(member), 0);
}

export function readMessagePack(bytes: Buffer, tree: Tree): unknown {
  const decoder = new Decoder({
    useBigInt64: true,
    mapKeyConverter: (key) => (key instanceof Uint8Array ? Buffer.from(key).toString() : String(key)),
  });
  // The library allocates whatever size a container states, and its own limits hold for each one alone.
  const containers = decoder as unknown as Containers;
  let stated = 0;
  for (const method of ['pushArrayState', 'pushMapState'] as const) {
    const push = containers[method];
    containers[method] = (size) => {
      tree.count(size);
      stated += size;
      push.call(decoder, size);
    };
  }
  const value = decoder.decode(bytes);
  const json = tree.json(value);
  // Of a key that repeats, only the last value is kept.
  if (tree.isForMask && membersIn(json) < stated) tree.leaveOut();
  return json;
}

export const rewriteMessagePack: Rewriter = (bytes, change) => {
  // Any other key would come back as text.
  const mapKeyConverter = (key: unknown): string => {
    if (typeof key !== 'string') throw new Error('a key is not text');
    return key;
  };
  return Buffer.from(encode(change(decode(bytes, { useBigInt64: true, mapKeyConverter })), { useBigInt64: true }));
};
