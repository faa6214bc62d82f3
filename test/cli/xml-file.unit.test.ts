import { expect, it } from 'vitest';
import { printable } from '../../src/cli/terminal.ts';
import { decodeXml } from '../../src/cli/xml-file.ts';

const declaring = (encoding, text) => `<?xml version="1.0" encoding="${encoding}"?>\n<a>${text}</a>`;

it.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['UTF-16LE', (text) => Buffer.from(text, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(text, 'utf16le').swap16()],
])('reads %s with a mark, and without one if it has a declaration', (_, encode) => {
  // A conversion often leaves the old declaration in place.
  for (const xml of [declaring('UTF-8', 'é漢😀'), declaring('UTF-16', 'é')]) {
    for (const mark of ['\ufeff', '']) expect(decodeXml(encode(mark + xml))).toBe(xml);
  }
  expect(decodeXml(encode('\ufeff\n<a>é</a>'))).toBe('\n<a>é</a>');
});

it.each([
  ['ISO-8859-1', '\xe9', 'é'],
  ['windows-1252', '\xe9\x80', 'é€'],
  ['Cp1251', '\xe9', 'й'],
  ['Shift_JIS', '\x8a\xbf', '漢'],
])('reads a declared %s', (encoding, bytes, text) => {
  expect(decodeXml(Buffer.from(declaring(encoding, bytes), 'latin1'))).toBe(declaring(encoding, text));
});

it.each([
  ['a wrong byte under UTF-8', Buffer.from(declaring('UTF-8', '\xe9'), 'latin1'), 2],
  ['a byte of an unknown encoding', Buffer.from(declaring('klingon', '\xe9'), 'latin1'), 2],
  ['UTF-16 with no mark or declaration', Buffer.from('<a/>', 'utf16le'), 1],
  ['UTF-32', Buffer.from('fffe00003c000000', 'hex'), 1],
])('refuses %s', (_, bytes, line) => {
  expect(() => decodeXml(bytes)).toThrow(`Line ${line} is not in the encoding that the file declares`);
});

it('lets a wrong byte in a comment pass', () => {
  expect(decodeXml(Buffer.from('<!-- Z\xfcrich -->\n<a/>', 'latin1'))).toContain('<a/>');
});

it('prints no control character', () => {
  expect(printable('é\x1b[2J\r\n\x9b\u202e')).toBe('é\\u001b[2J\\u000d\\u000a\\u009b\\u202e');
});
