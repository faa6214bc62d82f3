import iconv from 'iconv-lite';
import { expect, it } from 'vitest';
import { printable } from '../../src/cli/terminal.ts';
import { decodeXml } from '../../src/cli/xml-file.ts';

const declaring = (encoding, text) => `<?xml version="1.0" encoding="${encoding}"?>\n<a>${text}</a>`;

it.each(['UTF-8', 'UTF-16LE', 'UTF-16BE', 'UTF-32LE', 'UTF-32BE'])('reads %s with or without a mark', (encoding) => {
  // A conversion often leaves the old declaration in place.
  for (const xml of [declaring('UTF-8', 'é漢😀\ufffd'), declaring('UTF-16', 'é'), '\n<a>é</a>']) {
    for (const addBOM of [true, false]) expect(decodeXml(iconv.encode(xml, encoding, { addBOM }))).toBe(xml);
  }
});

it.each([
  ['ISO-8859-1', '\xe9\x80', 'é\x80'],
  ['windows-1252', '\xe9\x80', 'é€'],
  ['Cp1251', '\xe9', 'й'],
  ['Shift_JIS', '\x8a\xbf', '漢'],
])('reads a declared %s', (encoding, bytes, text) => {
  expect(decodeXml(Buffer.from(declaring(encoding, bytes), 'latin1'))).toBe(declaring(encoding, text));
});

it.each([
  ['UTF-8', 'Line 2 is not valid UTF-8'],
  ['US-ASCII', 'Line 2 is not valid US-ASCII'],
  ['klingon', 'unknown encoding klingon'],
])('does not guess at a stray byte under %s', (encoding, words) => {
  expect(() => decodeXml(Buffer.from(declaring(encoding, '\xe9'), 'latin1'))).toThrow(words);
});

it('prints no control character', () => {
  expect(printable('é\x1b[2J\r\n\x9b\u202e')).toBe('é\\u001b[2J\\u000d\\u000a\\u009b\\u202e');
});
