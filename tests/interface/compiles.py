"""Each public header compiles alone and twice over, with the compilers that CC and CXX name."""

import os
import re
import subprocess
import unittest

from interface import headers

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]
C11 = [*os.environ["CC"].split(), "-xc", "-std=c11", "-Wstrict-prototypes"]
CXX17 = [*os.environ["CXX"].split(), "-xc++", "-std=c++17", "-Wold-style-cast"]
CXX_HEADER = headers.FOLDER / "dpamp.hpp"


class Headers(unittest.TestCase):
    def assert_compiles(self, compiler, name, more=""):
        command = [*compiler, *WARNINGS, "-I", headers.FOLDER.parent, "-fsyntax-only", "-"]
        source = f"#include <dpamp/{name}>\n" * 2 + more
        done = subprocess.run(command, input=source, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, f"{name}: {done.stderr}")

    def test_alone_as_c11(self):
        for header in headers.read():
            self.assert_compiles(C11, header.name)

    def test_alone_as_cxx17_with_c_linkage(self):
        for header in headers.read():
            # Declaring a function again with another linkage is an error.
            again = "".join(f'extern "C" {entry.code}\n' for entry in header.functions())
            self.assert_compiles(CXX17, header.name, again)

    def test_the_cxx_header_has_an_owner_for_every_handle(self):
        freed = re.findall(r"dpamp_(\w+)_free\b", " ".join(headers.function_names()))
        self.assertIn("run", freed)
        owners = "".join(f"dpamp::{name} a_{name};\n" for name in freed if name != "buffer")
        self.assert_compiles(CXX17, CXX_HEADER.name, owners)

    def test_dpamp_h_includes_the_rest(self):
        included = re.findall(r"<dpamp/(.*)>", (headers.FOLDER / "dpamp.h").read_text())
        self.assertCountEqual([*included, "dpamp.h"], [header.name for header in headers.read()])


if __name__ == "__main__":
    unittest.main()
