"""What the tests of `qshard run` and `qshard grad` share."""

import csv
import io
import math
import re
import struct

from support import BUILD, ProgramTest

Z0_Z1 = "--expval", "Z0", "--expval", "Z1"


def qasm(parameters, body, wires=2):
    inputs = "".join(f"input float[64] {name};\n" for name in parameters.split())
    return f'OPENQASM 3.0;\ninclude "stdgates.inc";\n{inputs}qubit[{wires}] q;\n{body}\n'


def pair_circuit(first="x0", second="x1"):
    return qasm(f"{first} {second}", f"ry({first}) q[0]; ry({second}) q[1]; cx q[0], q[1];")


def pair_outputs(rows):
    """Z0 and Z1 of pair_circuit."""
    return [[math.cos(a), math.cos(a) * math.cos(b)] for a, b in rows]


def npy_file(header, data=b"", version=1):
    text = header.encode()
    length = struct.pack("<H" if version == 1 else "<I", len(text))
    return b"\x93NUMPY" + bytes([version, 0]) + length + text + data


def npy_array(values, shape, descr="<f8", code="<d", fortran=False):
    """`code` is the type for struct, and `values` are in the order of the file."""
    header = {"descr": descr, "fortran_order": fortran, "shape": shape}
    return npy_file(f"{header}\n", b"".join(struct.pack(code, value) for value in values))


def cells(text):
    return list(csv.reader(io.StringIO(text, newline="")))


class TableTest(ProgramTest):
    """Calls run on the CPU, in the test's folder, where pair.qasm is pair_circuit."""

    def setUp(self):
        super().setUp()
        self.write("pair.qasm", pair_circuit())

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def qshard(self, *arguments, program=BUILD.qshard, env=None, **options):
        env = {"QSHARD_DEVICES": "cpu", **(env or {})}
        return self.call(program, *arguments, env=env, cwd=self.folder, **options)

    def table(self, *arguments, **options):
        """Returns the header and the lines of a call, which must leave standard error empty."""
        done = self.qshard(*arguments, **options)
        self.assertEqual(done.stderr, "")
        header, *lines = cells(done.stdout)
        return header, lines

    def assert_lines(self, lines, expected, delta=1e-12):
        """Cells that are expected as text must be just that."""
        self.assertEqual(list(map(len, lines)), list(map(len, expected)))
        for line, values in zip(lines, expected, strict=True):
            for cell, value in zip(line, values, strict=True):
                if isinstance(value, str):
                    self.assertEqual(cell, value)
                else:
                    self.assertAlmostEqual(float(cell), value, delta=delta)

    def assert_pairs(self, content, rows, *arguments):
        """The data gives pair.qasm these rows, from a file and from a pipe."""
        name = self.write("data", content)
        for data, stdin in (name, b""), ("-", (self.folder / name).read_bytes()):
            _, lines = self.table("run", "pair.qasm", data, *Z0_Z1, *arguments, stdin=stdin)
            self.assert_lines(lines, pair_outputs(rows))

    def assert_refused(self, *arguments, saying, status=1, **options):
        done = self.qshard(*arguments, status=status, **options)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, rf"^qshard: .*{re.escape(saying)}.*\n(Try .*\n)?$")
