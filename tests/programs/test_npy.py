"""NPY in any layout, and headers that are false. tests/python checks it against NumPy itself."""

import math
import resource

from support import BUILD
from tables import Z0_Z1, TableTest, npy_array, npy_file, pair_outputs, qasm

FLOATS = {"f2": "e", "f4": "f", "f8": "d"}
SIGNED = {"i1": "b", "i2": "h", "i4": "i", "i8": "q"}


def claim(shape="(1, 2)", descr="'<f8'", order="False", data=bytes(16)):
    return npy_file(f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}}}", data)


FALSE = {
    b"\x93NUMPY\x01": "ends inside its NPY header",
    claim()[:30]: "ends inside its NPY header",
    npy_file("{}", version=4): "version 4.0 of NPY",
    b"\x93NUMPY\x02\x00\xff\xff\xff\xff": "claims an NPY header of 4294967295 bytes",
    claim(data=bytes(15)): "shorter than its header says",
    claim() * 2: "longer than its header says",
    claim(f"({2**40}, 2)"): "shorter than its header says",
    claim(f"({2**40}, 2)", order="True"): "shorter than its header says",
    claim(f"({2**62}, 2)"): "2^63 bytes or more",
    claim(f"({10**30}, 2)"): "2^63 bytes or more",
    claim(f"(0, {2**60})", data=b""): f"no header and {2**60} columns",
    claim(f"({2**60}, 0)", data=b""): "no header and 0 columns",
    claim("(-1, 2)"): "expected the length of an axis",
    claim("(1 2)"): "expected the length of an axis",
    claim("(" * 60_000): "expected the length of an axis",
    claim("(1, 1, 2)"): "more than two axes",
    claim("(1, 2), 'shape': (2, 1)"): "damaged NPY header",
    npy_file("{'descr': '<f8', 'shape': (1, 2)}", bytes(16)): "damaged NPY header",
    claim(order="0"): "expected True or False",
    claim(descr="'<c8'"): "holds complex numbers",
    claim(descr="'|O'"): "holds Python objects",
    claim(descr="'<U2'"): "holds no real numbers, of type '<U2'",
    claim(descr="[('a', '<f8')]"): "holds records",
}


def cap_resources():
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
    # A sanitizer maps terabytes that it never uses.
    if not BUILD.consumer_flags:
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))


class Npy(TableTest):
    def test_fortran_order_is_not_read_as_flat(self):
        rows = [(0, math.pi / 3), (math.pi / 3, math.pi), (math.pi, math.pi / 2)]
        by_column = [row[i] for i in range(2) for row in rows]
        data = npy_array(by_column, (3, 2), fortran=True)
        self.assert_pairs(data, rows)
        _, lines = self.table("run", "pair.qasm", self.write("x.npy", data), *Z0_Z1)
        self.assert_lines(lines, [[1, 0.5], [0.5, -0.5], [-1, 0]])

    def test_types_and_byte_orders(self):
        kinds = [(FLOATS, (-0.375, 2**-20)), (SIGNED, (-3, 100)), ({"b1": "?"}, (0, 1))]
        kinds += [({f"u{name[1]}": code.upper() for name, code in SIGNED.items()}, (200, 1))]
        for types, row in kinds:
            for name, code in types.items():
                for order in "<>":
                    with self.subTest(order + name):
                        self.assert_pairs(npy_array(row, (1, 2), order + name, order + code), [row])

    def test_shapes(self):
        self.assert_pairs(npy_array([], (0, 2)), [])
        self.assert_pairs(npy_array([1, 2], (2,)), [(1, 2)])
        self.write("one.qasm", qasm("x", "ry(x) q[0]; cx q[0], q[1];"))
        for values, shape in ([1, 2, 3], (3,)), ([1, 2, 3], (3, 1)), ([1], ()):
            _, lines = self.table("run", "one.qasm", "-", *Z0_Z1, stdin=npy_array(values, shape))
            self.assert_lines(lines, pair_outputs((value, 0) for value in values))

    def test_headers_of_other_writers(self):
        header = '{"shape":(1L,2L,),"fortran_order":False,"descr":"u1",}'
        for version in 1, 2, 3:
            self.assert_pairs(npy_file(header, b"\1\2", version), [(1, 2)])

    def test_false_headers_are_refused_under_a_cap(self):
        for content, saying in FALSE.items():
            for data in self.write("x.npy", content), "-":
                with self.subTest(content[:90], data=data):
                    call = "run", "pair.qasm", data, *Z0_Z1
                    self.assert_refused(
                        *call, stdin=content, saying=saying, preexec_fn=cap_resources
                    )

    def test_a_bad_value_is_named_by_its_place(self):
        data = self.write("x.npy", npy_array([1, 2, 3, math.nan], (2, 2)))
        saying = "x.npy, row 1, column 1 (from 0): x1 is not a number"
        self.assert_refused("run", "pair.qasm", data, saying=saying)
        data = self.write("x.npy", npy_array([1e300, 2], (1, 2)))
        saying = "row 0, column 0 (from 0): x0 is too large for the precision"
        self.assert_refused("run", "pair.qasm", data, "--precision", "f32", saying=saying)
