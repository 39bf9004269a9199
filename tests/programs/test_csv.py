"""CSV as people save it gives the result of a clean file, or a message that names the cause."""

import csv
import io
import random

from support import BUILD
from tables import Z0_Z1, TableTest, npy_array, pair_outputs, qasm

ROWS = [(0.5, -1.25), (1.571, 2000.5)]
SAME = {
    "clean": "x0,x1\n0.5,-1.25\n1.571,2000.5\n",
    "no last line end": "x0,x1\n0.5,-1.25\n1.571,2000.5",
    "Windows": "\ufeffx0,x1\r\n0.5,-1.25\r\n1.571,2000.5\r\n",
    "old Mac": "x0,x1\r0.5,-1.25\r1.571,2000.5\r",
    "decimal commas": "x0;x1\n0,5;-1,25\n1,571;2000,5\n",
    "semicolons and points": "x0;x1\n0.5;-1.25\n1.571;2000.5\n",
    "quoted decimal commas": 'x0,x1\n"0,5","-1,25"\n"1,571","2000,5"\n',
    "thousands": 'x0,x1\n0.5,-1.25\n1.571,"2,000.5"\n',
    "German thousands": "sep=;\nx0;x1\n0,5;\u22121,25\n1,571;2.000,5\n",
    "tabs": "x0\tnote\tx1\n0,5\t\t-1,25\n1,571\ta, b\t2000,5\n",
    "bars": "x0|x1\n0.5|-1.25\n1.571|2000.5\n",
    "savetxt": "# x1 x0\n-1.25e+00 5.0e-01\n2.0005e+03   1.571e+00\n",
    "quotes": '\ufeff"x0","x1"\n"0.5","-1.25"\n"",""\n"1.571","2000.5"\n',
    "padding": ' x0 ,\tx1\u00a0\n +.5 , " -1.25 "\n1.571\u00a0,  2000.5  \n',
    "blank rows": "\n\nx0,x1\n\n0.5,-1.25\n,\n  \n1.571,2000.5\n\n,,\n",
    "title": '"Moons" for x0, run 3\nSaved,2024\n,\nx0,x1\n0.5,-1.25\n1.571,2000.5\n',
    "other names and order": "X[1],_x_0_\n-1.25,0.5\n2000.5,1.571\n",
    "extra columns": ',x0,note,x1,note\n0,0.5,5" disk,-1.25,\n1,1.571,"a\n""b"", c",2000.5,x0\n',
    "Latin-1 elsewhere": b"x0,x1,caf\xe9\n0.5,-1.25,\xe9\n1.571,2000.5,\xe9\n",
    "last delimiters": "x0,x1,\n0.5,-1.25,\n1.571,2000.5,,\n",
    "joined files": "\ufeffx0,x1\n0.5,-1.25\n\ufeffx0,x1\n1.571,2000.5\n",
    "last delimiters in the data alone": "x0,x1,n\n0.5,-1.25,a,\n1.571,2000.5,b,\n",
    "R's write.csv2": '"";"x0";"x1"\n"1";0,5;-1,25\n"2";1,571;2000,5\n',
    "no header, numbers in a comment": "# 100 2\n0.5 -1.25\n1.571 2000.5\n",
    "no header": "0.5,-1.25\n1.571,2000.5\n",
    "no header, decimal commas": "0,5;-1,25\n1,571;2000,5\n",
    "no header, a hint for Excel": "sep=;\n0,5;-1,25\n1,571;2000,5\n",
    "no header, a comment": "# two angles\n0.5 -1.25\n1.571 2000.5\n",
}

REFUSED = {
    "": "data has neither a header nor rows",
    "x0,y\n1,2\n": "data, row 1: no column is named 'x1'; the header has 'x0', 'y'",
    "a;b\n1;2\n": "no column is named 'x0'; the header has 'a', 'b'",
    "x0,x1,x0\n1,2,3\n": "column 1 ('x0') and column 3 ('x0') may each stand for 'x0'",
    "X0,x1,x_0\n1,2,3\n": "column 1 ('X0') and column 3 ('x_0') may each stand for 'x0'",
    "x0,x1\r\n\r\n1,2\r\n3,\r\n": "data, row 4, column 2 (x1): the cell is empty",
    'n,x0,x1\n"a\nb",1,2\nc,NaN,2\n': "data, row 3, column 2 (x0): 'NaN' is not a number",
    "x0,x1\n1,\x1b[2J\n": "'?[2J' is not a number",
    "x0,x1\n1,1e999\n": "row 2, column 2 (x1): '1e999' is too large",
    "x0,x1\n1,2\nTotal,2\n": "row 3, column 1 (x0): 'Total' is not a number",
    "x0,x1\n1,2\nx1,x0\n3,4\n": "row 3, column 1 (x0): 'x1' is not a number",
    "x0 x1\n1 2\n# 3 4\n": "row 3, column 3: the row has 3 cells",
    "x0,x1,label\n1,2,0\n3,4\n": "row 3, column 3: the row has 2 cells, but row 1 has 3",
    "x0,x1\n0,5,1,5\n": "row 2, column 4: the row has 4 cells, but row 1 has 2; a cell with a",
    "x0;x1\n1.234;2\n": "row 2, column 1 (x0): '1.234' is ambiguous",
    "x0\tx1\n1,234\t2\n": "'1,234' is ambiguous",
    'x0,x1\n0.5,"1,234"\n': "'1,234' is ambiguous",
    "x0;x1\n0,5;1\n2;0.5\n": "'0.5' needs a decimal point, but row 2 has a decimal comma",
    'x0,x1,n\n1,2,"a\n3,4,b\n': "row 2, column 3: the cell opens with a quote that is never closed",
    'x0,x1,n\n1,2,"a\n3,4,"b"\n': "row 2, column 3: the cell opens with a quote, and goes on",
    "1,2\nx0,x1\n3,4\n": "row 1 looks like data, but the header is below it, in row 2",
    "a,b,c\n1,x0,x1\n": "no column is named 'x0'",
    "1,2,3\n": "no header and 3 columns, but the circuit has 2 inputs",
    "1,2\n3,4,5\n": "row 2, column 3: the row has 3 cells",
    "1.o,2\n3,4\n": "data, row 1, column 1: '1.o' is not a number",
    '"1"2\n3,4\n': "data, row 1, column 1: the cell opens with a quote, but does not end",
    'x0,x1,"n\n1,2,a\n3,4,b\n': "data, row 1, column 3: the cell opens with a quote, but",
    'x0,x1,"n\n1,2,"a"\n3,4,b,c\n': "data, row 1, column 3: the cell opens with a quote, but",
    "x0\tx1\tp\n1.234\t2\t0,5\n": "row 2, column 1 (x0): '1.234' is ambiguous",
    "x0;x1;p\n1,234;2;3\n1;2;0.5\n": "row 2, column 1 (x0): '1,234' is ambiguous",
    "x0,x1,n\n1,2,\n1,234.5,2,\n": "row 3, column 4: the row has more cells than the header",
    "x0,x1,n\n1,234.5,2,\n1,2,\n": "row 2, column 4: the row has more cells than the header",
    '"x0" "x1"\n"1" 0.5 2\n': "row names, as from R's write.table, need a heading too",
    "# x1 x0\n0.5,2\n": "the header and the data need the same delimiter",
    ",0,1\n0,0.5,2\n": "no column is named 'x0'; the header has '', '0', '1'",
    "x0 (rad),x1 (rad)\n1,2\n": "the header has 'x0 (rad)', 'x1 (rad)'",
    "feature 1,feature 2\n0.5,2\n": "the header has 'feature 1', 'feature 2'",
    "Title\na,b\n1,2\n": "data, row 2: no column is named 'x0'; the header has 'a', 'b'",
    "Run 3\n0.5,2\n": "a title above data with no header must start with '# '",
    "#N/A,2\n3,4\n": "data, row 1, column 1: '#N/A' is not a number",
    "x0,x1\n1,2\n".encode("utf-16"): "as UTF-16 and compressed files do",
    b"PK\x03\x04\x14\x00": "is a ZIP archive",
}


class Csv(TableTest):
    def test_forms_of_one_table(self):
        for name, content in SAME.items():
            with self.subTest(name):
                self.assert_pairs(content, ROWS)

    def test_refusals(self):
        for content, saying in REFUSED.items():
            with self.subTest(content):
                self.assert_refused("run", "pair.qasm", self.write("data", content), saying=saying)

    def test_a_later_number_settles_a_doubtful_mark(self):
        self.assert_pairs("x0;x1\n1.234;2\n0.5;3\n", [(1.234, 2), (0.5, 3)])
        self.assert_pairs("x0\tx1\n1,234\t2\n0,5\t3\n", [(1.234, 2), (0.5, 3)])

    def test_other_columns_with_both_marks_raise_no_doubt(self):
        self.assert_pairs("x0;x1;day;p\n1,234;2;25.12;0,5\n", [(1.234, 2)])

    def test_one_column(self):
        self.write("one.qasm", qasm("x", "ry(x) q[0]; cx q[0], q[1];"))
        call = "run", "one.qasm", "-", *Z0_Z1
        _, lines = self.table(*call, stdin=b"Values of x\nx\n2\n\n0,5\n")
        self.assert_lines(lines, pair_outputs([(2, 0), (0.5, 0)]))
        self.assert_refused(*call, stdin=b'x\n1\n""\n', saying="row 3, column 1 (x): the cell is")
        self.assert_refused(*call, stdin=b"0,5\n", saying="no header and 2 columns")

    def test_a_header_of_numbers(self):
        self.assert_pairs(",0,1\n0,0.5,2\n", [(2, 0.5)], "--columns", "1,0")
        joined = "0,1,label\n0.5,2,7\n" * 2
        self.assert_pairs(joined, [(0.5, 2)] * 2, "--columns", "0,1")

    def test_rows_that_may_be_data_or_not_are_pointed_out(self):
        self.write("one.qasm", qasm("x", "ry(x) q[0];"))
        by_name = "pair.qasm --columns 0,1"
        for call, content, rows, saying in [
            ("pair.qasm", "0,1\n0.5,2\n", 2, "row 1 is read as data; if it is the header"),
            ("one.qasm", "0\n0.5\n", 2, "row 1 is read as data; if it is the header"),
            ("pair.qasm", "id,x0,x1\na,1,2\nTotal,1,2\n", 2, "row 3 is read as data, though it"),
            (by_name, "0,1\n0.5,2\n" * 3, 5, "row 3 is read as data, though it repeats"),
            (by_name, "1,0,0.5\n0,0,0.7\n", 1, "row 1 is read as the header, though it may"),
        ]:
            with self.subTest(content):
                done = self.qshard("run", *call.split(), self.write("data", content), *Z0_Z1)
                self.assertRegex(done.stderr, rf"^qshard: data, {saying}.*\n$")
                self.assertEqual(done.stdout.count("\n"), 1 + rows)
        self.assert_pairs("0,1\n", [(0, 1)])

    def test_random_tables_in_random_dialects(self):
        generator = random.Random(7)
        for _ in range(20):
            rows = [(generator.gauss(0, 3), generator.gauss(0, 3)) for _ in range(30)]
            notes = ["".join(generator.choices("a,;\t|\"\n '", k=5)).join("n.") for _ in rows]
            mark, order = generator.choice(".,"), generator.sample(range(3), 3)
            lines = [["X_0", "x[1]", "Note"]] + [
                [*(repr(value).replace(".", mark) for value in row), note]
                for row, note in zip(rows, notes, strict=True)
            ]
            text = io.StringIO()
            csv.writer(
                text,
                delimiter=generator.choice(",;\t|"),
                lineterminator=generator.choice(["\n", "\r\n"]),
                quoting=generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
            ).writerows([line[i] for i in order] for line in lines)
            with self.subTest(text.getvalue()):
                data = self.write("data", text.getvalue())
                _, got = self.table("run", "pair.qasm", data, "--keep", "note", *Z0_Z1)
                expected = zip(notes, pair_outputs(rows), strict=True)
                self.assert_lines(got, [[note, *values] for note, values in expected])

    def test_limits(self):
        call = "run", "pair.qasm", "-"
        long = b'x0,x1\n1,"' + b"1\n" * (5 << 19)
        self.assert_refused(*call, stdin=long, saying="row 2 is longer than 4 MiB")
        self.assert_refused(*call, stdin=b"x" * (5 << 20), saying="4 MiB")
        self.assert_pairs("title\n" * 99 + "x0,x1\n1,2\n", [(1, 2)])
        late = b"title\n" * 100 + b"x0,x1\n1,2\n"
        self.assert_refused(*call, stdin=late, saying="no column is named 'x0'")

    def test_many_columns(self):
        names = ",".join(f"c{i}" for i in range(50_000))
        self.assert_pairs(f"x1,{names},x0\n1{',0' * 50_000},2\n", [(2, 1)])

    def test_without_libcsv_only_reading_csv_is_refused(self):
        program = BUILD.qshard_without_libcsv
        data = self.write("data.csv", SAME["clean"])
        self.assert_refused("run", "pair.qasm", data, program=program, saying="install libcsv-dev")
        data = self.write("data.npy", npy_array([1, 2], (1, 2)))
        _, lines = self.table("run", "pair.qasm", data, *Z0_Z1, program=program)
        self.assert_lines(lines, pair_outputs([(1, 2)]))
