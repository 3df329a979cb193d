"""A schema with every construct, and JSON for it, to compare the engines on."""

import dataclasses
import os

SEEDS = range(int(os.environ.get("FBSGEN_SEEDS", "8")))
SCHEMA = """
namespace game;
enum Color : byte { Dark = -1, Red, Green }
enum Access : ulong (bit_flags) { Read, Write, Top = 63 }
struct Point { x:float; colors:[Color:2]; }
table Leaf { id:short = 7 (key); }
union Any { Root, Leaf, Point, Text:string, Other:Leaf }
table Root {
  n:int; big:ulong; on:bool; real:double; small:float; maybe:short = null;
  color:Color; access:Access; text:string; texts:[string]; data:[ubyte];
  short_id:ushort (hash: "fnv1_16"); id:int (hash: "fnv1a_32");
  ids:[ulong] (hash: "fnv1_64");
  point:Point; leaves:[Leaf]; one:Any; many:[Any]; old:int (deprecated);
  letter:[ubyte] (nested_flatbuffer: "Root"); flex:[ubyte] (flexbuffer);
}
root_type Root;
"""
DIALECT = [
    "\ufeff{}",
    "/* a */ { // b\r\n\tn /**/ : -0x1F, 'text': 'it\\'s', texts: [ 'a', ], } // c",
    r'{"\u0074ext": "\"\\\/\b\f\n\r\t\u0000\u007f\u00e9\u20AC\ud83d\ude00\xC3\xA9é😀"}',
    '{n: "12", big: 18446744073709551615, on: 200, real: "-0", small: +.5e1}',
    '{n: " 010 ", on: "true", real: -Infinity, small: "nan", maybe: 0, text: null}',
    '{n: "Color.Green", real: 0x10, small: "0x1.8p1", data: [0, 255, "1"]}',
    '{color: Dark, access: "Top Read", point: {colors: [Red, 9], x: 1}}',
    "{color: -128, access: 12, leaves: [{}, {id: 1}], texts: [], data: []}",
    '{short_id: "a", id: name, ids: ["é", "12", 12, "a\\u0000b", ""]}',
    "{one: {one: 'x', one_type: Text}, n: 1, one_type: Root}",
    "{one_type: Other, n: 1, one: {id: 2}}",
    "{one_type: NONE, one: null, many_type: [NONE, 0]}",
    "{many: [{}, null, 'x', {x: 1, colors: [0, 1]}], many_type: [5, NONE, Text, 3]}",
    "{many_type: [], many: []}",
    '{"$schema": {a: [1.5, 0xF, b, "c"], b: {}}, n: 1}',
    "{letter: {n: 1, letter: {text: 'x'}}}",
    "{flex: {a: [1, -0, 2.5, nan, null, true], 'é': '\\xFF'} /* c */, n: 1}",
    "{flex: 'x', letter: {flex: -1.5}}",
]


def spelled(value):
    """An object as plain values that tell every class, and every float, apart."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return type(value).__name__, [spelled(getattr(value, name)) for name in names]
    if type(value) is list:
        return [spelled(item) for item in value]
    return type(value).__name__, repr(value)


def to_bytes(package, text):
    return package.cls(package.root, "T").from_json(text).to_bytes()


def damaged(rng, data):
    result = bytearray(data)
    result[rng.randrange(len(data))] = rng.choice([0, 1, 4, 255, rng.randrange(256)])
    return bytes(result)
