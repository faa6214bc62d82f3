import { Decoder } from '@msgpack/msgpack';
import type { Tree } from './tree.ts';

type Containers = Record<'pushArrayState' | 'pushMapState', (size: number) => void>;

export function readMessagePack(bytes: Buffer, tree: Tree): unknown {
  const decoder = new Decoder({
    useBigInt64: true,
    mapKeyConverter: (key) => (key instanceof Uint8Array ? Buffer.from(key).toString() : String(key)),
  });
  // The library allocates whatever size a container states, and its own limits hold for each one alone.
  const containers = decoder as unknown as Containers;
  for (const method of ['pushArrayState', 'pushMapState'] as const) {
    const push = containers[method];
    containers[method] = (size) => {
      tree.count(size);
      push.call(decoder, size);
    };
  }
  return tree.json(decoder.decode(bytes));
}
