import { expect, test } from 'vitest';
import { documentCache } from '../../src/server/documents.ts';
import { Channels } from '../../src/server/streams/channels.ts';

test('a member takes no result that is older than its last, or than its joining', async () => {
  const channels = new Channels();
  const join = () => channels.join({ query: 'subscription { any }' }, { id: 'ann', role: 'reader' });
  let moment = 0;
  const read = async (member, key) =>
    JSON.parse((await member.resultOf(key, async () => ({ data: ++moment }))).bytes).data;
  const [ahead, behind] = [join(), join()];
  expect([await read(ahead, 'a'), await read(behind, 'a'), await read(ahead, 'c')]).toEqual([1, 1, 2]);
  expect([await read(behind, 'b'), await read(behind, 'c'), await read(join(), 'c')]).toEqual([3, 4, 5]);
});

test('the documents that were used last are kept, up to a size', () => {
  const documents = documentCache();
  const texts = [...'abcdefghi'].map((letter) => letter.repeat(16 * 1024));
  const tooLong = 'z'.repeat(16 * 1024 + 1);
  for (const text of [...texts.slice(0, 8), texts[0], texts[8], tooLong]) documents.set(text, { text });
  expect([...texts, tooLong].filter((text) => !documents.get(text)).map(([letter]) => letter)).toEqual(['b', 'z']);
});
