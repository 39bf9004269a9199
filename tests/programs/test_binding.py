"""Which column supplies which parameter, and which columns are kept."""

import math

from tables import Z0_Z1, TableTest, npy_array, pair_circuit, pair_outputs, qasm

# As Qiskit exports vectors. A weight comes first, so that position alone would mislead.
MODEL = qasm(
    "_w_0_ _x_0_ _x_1_ _w_1_", "ry(_x_0_ + 2 * _w_0_) q[0]; ry(_x_1_ - _w_1_) q[1]; cx q[0], q[1];"
)
EXPECTED = pair_outputs([(1 + 2 * 0.25, 2 - 0.75)])
FILES = {
    "model.qasm": MODEL,
    "x.csv": "x1,id,x0\n2,a,1\n",
    "x.npy": npy_array([1, 2], (1, 2)),
    "bare.csv": "1,2\n",
    "other.csv": "Height,Sepal Width\n2,1\n",
    "all.csv": "x0,x1,w0,w1\n1,2,0.25,0.75\n",
    "stale.csv": "x0,x1,w0,w1\n1,2,9,9\n",
    "w.csv": "W[1];W[0];loss\n0,75;0,25;3\n",
    "w.npy": npy_array([0.25, 0.75], (2,)),
    "w_bare.csv": "0.25,0.75\n",
    "w_short.csv": "w0\n0.25\n",
    "w_rows.csv": "w0,w1\n1,2\n3,4\n",
    "w_none.csv": "w0,w1\n",
    "w_nan.npy": npy_array([0.25, math.nan], (2,)),
}
SAME = [
    "x.csv --weights w.csv",
    "x.csv --weights w.npy",
    "x.csv --weights w_bare.csv",
    "x.npy --weights w.csv",
    "x.npy --weights w.npy --inputs x",
    "bare.csv --weights w_bare.csv --inputs _x_0_,_x_1_",
    "x.csv --weights w.csv --inputs _x_1_,_x_0_",
    "other.csv --weights w.csv --columns sepal_width,height",
    "other.csv --weights w.npy --inputs x --columns sepal_width --columns height",
    "all.csv",
    "--weights all.csv",
    "stale.csv --weights w.csv --inputs x",
]
REFUSED = {
    "": "needs a value for '_w_0_'; give it in a data file or --weights FILE",
    "x.csv": "x.csv, row 1: no column is named '_w_0_'",
    "x.csv --inputs x": "needs a value for '_w_0_'; give it --weights FILE",
    "--weights w.csv": "'loss'; name it there, or give a data file, or - for standard input",
    "--weights w.csv --inputs x": "needs a value for '_x_0_'; give a data file",
    "x.csv --weights w.csv --inputs why": "why",
    "x.csv --weights w_short.csv": "has 'x1', 'id', 'x0'; name it there or in the weights file",
    "x.csv --weights w_rows.csv": "w_rows.csv has several rows",
    "x.csv --weights w_none.csv": "w_none.csv has no row",
    "x.csv --weights w_nan.npy": "w_nan.npy, column 1 (from 0): _w_1_ is not finite",
    "x.csv --weights other.csv": "other.csv, row 1: no column is named as a parameter",
    "x.csv --weights all.csv": "no parameter left for x.csv to supply",
    "all.csv --weights w.npy": "w.npy has nothing to supply",
    "x.npy --weights w.npy": "say with --inputs which parameters are inputs",
    "stale.csv --weights w.csv": "has a column for '_w_0_', which the weights file also supplies",
    "x.npy": "no header and 2 columns, but the circuit has 4 inputs",
    "other.csv --weights w.csv --columns height": "--columns names 1 column, but model.qasm has 2",
    "other.csv --weights w.csv --columns height,b": "no column is named 'b'",
    "bare.csv --weights w.csv --columns a,b": "bare.csv has no header with a column named 'a'",
    "bare.csv --weights w.csv --keep id": "no column to keep is named 'id'",
    "x.csv --weights w.csv --keep label": "no column is named 'label'",
    "x.csv absent.csv --weights w.csv": "cannot read absent.csv: No such file",
    ". --weights w.csv": ". is a folder",
}


class Binding(TableTest):
    def setUp(self):
        super().setUp()
        for name, content in FILES.items():
            self.write(name, content)

    def test_ways_to_give_one_row(self):
        for call in SAME:
            with self.subTest(call):
                _, lines = self.table("run", "model.qasm", *call.split(), *Z0_Z1)
                self.assert_lines(lines, EXPECTED)

    def test_refusals(self):
        for call, saying in REFUSED.items():
            with self.subTest(call):
                self.assert_refused("run", "model.qasm", *call.split(), saying=saying)

    def test_each_file_has_its_own_layout(self):
        call = "run", "model.qasm", "x.csv", "x.npy", "-", "bare.csv", "--weights", "w.csv"
        _, lines = self.table(*call, *Z0_Z1, stdin=b"x0\tx1\n1\t2\n")
        self.assert_lines(lines, EXPECTED * 4)

    def test_inputs_out_of_order_do_not_bind_by_position(self):
        for data in "x.npy", "x.csv --columns x1,x0":
            call = f"run model.qasm {data} --weights w.csv --inputs _x_1_,_x_0_".split()
            self.assert_refused(*call, status=2, saying='"_x_1_" before "_x_0_"')

    def test_the_order_of_inputs_whose_names_are_close(self):
        for declared, right, wrong in [
            ("x1 x10", "x1,x10", "x10,x1"),
            ("_x_1_ _x_10_", "x1,x10", "x10,x1"),
            ("a0 a_0", "a0,a_0", "a_0,a0"),
            ("_x_0_ _X_0_", "x,X", "X,x"),
            ("_x_0_ _x1_0_", "x,x1", "x1,x"),
        ]:
            with self.subTest(declared):
                self.write("pair.qasm", pair_circuit(*declared.split()))
                self.assert_pairs("1,2\n", [(1, 2)], "--inputs", right)
                call = "run", "pair.qasm", "data", "--inputs", wrong
                self.assert_refused(*call, status=2, saying="declares them in another order")

    def test_vectors_that_alternate_do_not_bind_by_position(self):
        self.write("mixed.qasm", qasm("x0 y0 x1 y1", "ry(x0 + y0 + x1 + y1) q[0];"))
        call = "run", "mixed.qasm", "-", "--inputs", "x,y"
        self.assert_refused(*call, stdin=b"1,2,3,4\n", status=2, saying='"x" before "y"')

    def test_a_vector_that_is_declared_out_of_order_does_not_bind_by_position(self):
        call = "run", self.write("pair.qasm", pair_circuit("x10", "x2")), "-", "--inputs", "x"
        self.assert_refused(*call, stdin=b"1,2\n", status=2, saying="declares x10 before x2")

    def test_names_that_are_alike(self):
        call = "run", self.write("alike.qasm", pair_circuit("a0", "A_0")), "-", *Z0_Z1
        _, lines = self.table(*call, stdin=b"A_0,a0\n2,1\n")
        self.assert_lines(lines, pair_outputs([(1, 2)]))
        self.assert_refused(*call, stdin=b"a[0],b\n2,1\n", saying="may stand for 'a0' or for 'A_0'")
        self.assert_refused(*call, stdin=b"a0,b\n2,1\n", saying="no column is named 'A_0'")

    def test_digits_stay_apart_and_are_never_sorted(self):
        self.write("pair.qasm", pair_circuit("θ_12", "θ_1_2"))
        self.assert_pairs("θ[1][2],θ12\n2,1\n", [(1, 2)])
        self.assert_pairs("1,2\n", [(1, 2)])

    def test_verbose(self):
        call = "run", "model.qasm", "x.csv", "x.npy", "--weights", "w.csv", "--verbose"
        self.assertEqual(
            self.qshard(*call).stderr.replace("qshard: ", "").splitlines(),
            [
                "w.csv, column 2 (W[0]) supplies weight _w_0_",
                "w.csv, column 1 (W[1]) supplies weight _w_1_",
                "x.csv, column 3 (x0) supplies input _x_0_",
                "x.csv, column 1 (x1) supplies input _x_1_",
                "x.npy, column 0 supplies input _x_0_",
                "x.npy, column 1 supplies input _x_1_",
                "cpu ran 2 rows",
            ],
        )

    def test_kept_text_stays_text(self):
        same = ["007", "-1.5", "+3", "", "a=b", 'say "hi", twice', " padded ", "two\r\nlines", "é"]
        formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", '=HYPERLINK("a","b")']
        quoted = (text.replace('"', '""') for text in same + formulas)
        data = "x0,x1,=id\n" + "".join(f'0,0,"{text}"\n' for text in quoted)
        call = "run", "pair.qasm", "-", "--keep", "=id", "--expval", "Z0"
        header, lines = self.table(*call, stdin=data.encode())
        self.assertEqual(header, ["'=id", "Z0"])
        self.assertEqual([line[0] for line in lines], same + [f"'{text}" for text in formulas])

    def test_kept_numbers_get_the_decimal_point_of_the_output(self):
        call = "run", "pair.qasm", "-", "--keep", "n,x0", "--expval", "Z0"
        _, lines = self.table(*call, stdin=b"x0;x1;n\n-0,5;1;a,b\n")
        self.assert_lines(lines, [["a,b", "-0.5", math.cos(0.5)]])
        # Whole numbers show no mark, so the delimiter does.
        _, lines = self.table(*call, stdin=b"x0;x1;n\n0;1;0,5\n0;1;-1.234,5\n0;1;1,2,3\n")
        self.assertEqual([line[0] for line in lines], ["0.5", "-1234.5", "1,2,3"])
        _, lines = self.table(*call, stdin=b'x0,x1,n\n0,1,"1,2"\n')
        self.assertEqual(lines[0][0], "1,2")
