"""The C++ verifier, compiled for some root types."""

import struct
import subprocess

from helpers.tools import check, need_program

_MAIN = """
#include <cstdio>
#include <vector>

template <typename T, typename Size>
bool Passes(const uint8_t* data, size_t size, bool prefixed) {
  flatbuffers::Verifier verifier(data, size);
  return prefixed ? verifier.VerifySizePrefixedBuffer<T, Size>(nullptr)
                  : verifier.VerifyBuffer<T>(nullptr);
}

int main() {
  bool (*roots[])(const uint8_t*, size_t, bool) = {ROOTS};
  uint32_t header[3];
  while (fread(header, sizeof header, 1, stdin)) {
    std::vector<uint8_t> data(header[2]);
    if (fread(data.data(), 1, data.size(), stdin) != data.size()) return 1;
    putchar(roots[header[0]](data.data(), data.size(), header[1]) ? 'y' : 'n');
  }
}
"""


class CppVerifier:
    def __init__(self, flatc, folder, roots):
        """`roots` lists (schema, include folders, root type)."""
        compiler = need_program("g++")
        folder.mkdir(exist_ok=True)
        self._names = list(dict.fromkeys(name for _, _, name in roots))
        lines, sizes = [], {}
        for index, (schema, include) in enumerate(dict.fromkeys(r[:2] for r in roots)):
            flags = (
                "--cpp",
                "--gen-all",
                "--scoped-enums",
                "--filename-suffix",
                f"_{index}",
            )
            flatc.run(*flags, "-o", folder, schema, include=include)
            header = folder / f"{schema.stem}_{index}.h"
            lines.append(f'#include "{header.name}"')
            # flatc decides how long the schema's size prefix is.
            is_long = "FlatBufferBuilder64" in header.read_text()
            sizes[schema] = "uint64_t" if is_long else "uint32_t"
        size_of = {name: sizes[schema] for schema, _, name in roots}
        passes = (
            f"Passes<::{name.replace('.', '::')}, {size_of[name]}>"
            for name in self._names
        )
        source = folder / "verifier.cpp"
        source.write_text("\n".join(lines) + _MAIN.replace("ROOTS", ", ".join(passes)))
        self._program = folder / "verifier"
        flags = "-std=c++17", "-w", "-DNDEBUG", "-I", flatc.headers
        check(compiler, *flags, source, "-o", self._program)

    def accepts(self, cases):
        """One verdict for each (root type, size-prefixed, bytes)."""
        stream = b"".join(
            struct.pack("<III", self._names.index(name), prefixed, len(data)) + data
            for name, prefixed, data in cases
        )
        done = subprocess.run(
            [self._program], input=stream, capture_output=True, check=True
        )
        assert len(done.stdout) == len(cases)
        return [verdict == ord("y") for verdict in done.stdout]
