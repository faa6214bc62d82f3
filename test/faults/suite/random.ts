import { createHash } from 'node:crypto';

/** Each label has a sequence of its own, so what one fault draws does not shift the next. */
export function randomFrom(seed: string, label: string) {
  let draws = 0;
  const fraction = () => createHash('sha256').update(`${seed}/${label}/${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least: number, most: number) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    pick: <Item>(items: readonly Item[]) => items[between(0, items.length - 1)],
    shuffled: <Item>(items: readonly Item[]) =>
      items
        .map((item) => ({ item, place: fraction() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}

export type Random = ReturnType<typeof randomFrom>;
