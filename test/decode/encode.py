# Writes encoded.json with each format's own encoder, so that no test reads what the same library wrote.
# It needs protoc, and protobuf, fastavro, cbor2, msgpack, zstandard and brotli for Python.
import base64, gzip, io, json, subprocess, zlib
from decimal import Decimal

import brotli, cbor2, fastavro, msgpack, zstandard

order = {
    "order_id": "A-1", "city": "Köln", "total": 120.5, "serial": 2**53 + 1, "card": {"number": "4111111111111111"},
    "items": [{"sku": "MUG", "quantity": 2}, {"sku": "TEA", "quantity": 0}],
}
text = json.dumps(order, ensure_ascii=False)
as_protobuf = r"""
order_id: "A-1" city: "Köln" total: 120.5 serial: 9007199254740993 card { number: "4111111111111111" }
items { sku: "MUG" quantity: 2 } items { sku: "TEA" } state: PAID placed_at { seconds: 1700000000 } points { value: 7 }
notes { key: -5 value: "x" } extra { [type.googleapis.com/shop.Card] { number: "5500" } }
labels { fields { key: "a" value { number_value: 1 } } } weight: 0.1 seal: "\377"
"""
xml = """<?xml version="1.0" encoding="ISO-8859-1"?>
<s:order xmlns:s="urn:shop" order_id="A-1"><city>K&#246;ln</city><street>Straße</street><total>120.5</total>
<card number="4111111111111111"/><items><sku>MUG</sku></items><items><sku><![CDATA[TEA]]></sku></items></s:order>"""


def protoc(*arguments, given=""):
    return subprocess.run(["protoc", *arguments, "order.proto"], input=given.encode(), capture_output=True, check=True).stdout


def avro(value):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, fastavro.parse_schema(json.load(open("order.avsc"))), value)
    return out.getvalue()


def streamed(data):
    compressor = zstandard.ZstdCompressor(write_checksum=True).compressobj()
    return compressor.compress(data) + compressor.flush()


encoded = {
    "utf8": text.encode(), "latin1": text.encode("latin-1"), "utf16": text.encode("utf-16"),
    "utf16be": text.encode("utf-16-be"), "utf16le": text.encode("utf-16-le"),
    "shiftJis": '{"city":"東京"}'.encode("shift_jis"),
    "gzip": gzip.compress(text.encode(), mtime=0), "gzipLatin1": gzip.compress(text.encode("latin-1"), mtime=0),
    "deflate": zlib.compress(text.encode()), "rawDeflate": zlib.compress(text.encode(), wbits=-15),
    "brotli": brotli.compress(text.encode()), "zstd": zstandard.compress(text.encode()), "zstdStream": streamed(text.encode()),
    "zstdBomb": zstandard.compress(bytes(2**26)), "zstdStreamBomb": streamed(bytes(2**26)),
    "cbor": cbor2.dumps(order), "messagePack": msgpack.packb(order), "xml": xml.encode("latin-1"),
    "cborTags": cbor2.dumps({1: Decimal("1234567890.123456789012"), "big": -(2**70), "raw": b"\xff", "set": {3}}),
    "protobuf": protoc("--encode=shop.Order", given=as_protobuf),
    "protobufCard": protoc("--encode=shop.Card", given='number: "5500"'),
    "descriptorSet": protoc("--include_imports", "--descriptor_set_out=/dev/stdout"),
    "descriptorSetAlone": protoc("--descriptor_set_out=/dev/stdout"),
    "avro": avro({**order, "total": Decimal("1234567890.123456789012"), "notes": {"kg": 0.1}}),
}
with open("encoded.json", "w") as file:
    json.dump({name: base64.b64encode(data).decode() for name, data in encoded.items()}, file, indent=2)
    file.write("\n")
