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
    "quotes": '\ufeff"x0","x1"\n"0.5","-1.25"\n"1.571","2000.5"\n"",""\n',
    "padding": ' x0 ,\tx1\u00a0\n +.5 , " -1.25 "\n1.571\u00a0,  2000.5  \n',
    "blank rows": "\n\nx0,x1\n\n0.5,-1.25\n\n  \n1.571,2000.5\n\n,,\n",
    "title": '"Moons" for x0, run 3\nSaved,2024\n,\nx0,x1\n0.5,-1.25\n1.571,2000.5\n',
    "other names and order": "X[1],_x_0_\n-1.25,0.5\n2000.5,1.571\n",
    "extra columns": ',x0,note,x1,note\n0,0.5,5" disk,-1.25,\n1,1.571,"a\n""b"", c",2000.5,x0\n',
    "Latin-1 elsewhere": b"x0,x1,caf\xe9\n0.5,-1.25,\xe9\n1.571,2000.5,\xe9\n",
    "last delimiters": "x0,x1,\n0.5,-1.25,\n1.571,2000.5,,\n",
    "joined files": "\ufeffx0,x1\n0.5,-1.25\n\ufeffx0,x1\n1.571,2000.5\n",
    "last delimiters in the data alone": "x0,x1,n\n0.5,-1.25,a,\n1.571,2000.5,b,\n",
    "R's write.csv2": '"";"x0";"x1"\n"1";0,5;-1,25\n"2";1,571;2000,5\n',
    "R's write.table": '"x0" "x1"\n"1" 0.5 -1.25\n"2" 1.571 2000.5\n',
    "write.table, empty text": '"x0" "x1" "note"\n"1" 0.5 -1.25 ""\n"2" 1.571 2000.5 ""\n',
    "write.table, some rows": '"n" "x0" "x1"\n"7" 1 0.5 -1.25\n"3" NA 1.571 2000.5\n',
    "write.table, no quotes": "x0\tx1\n1\t0.5\t-1.25\n2\t1.571\t2000.5\n",
    "write.table, joined": '"x0" "x1"\n"1" 0.5 -1.25\n"x0" "x1"\n"1" 1.571 2000.5\n',
    "index_label=False": "x0,x1\n0,0.5,-1.25\n1,1.571,2000.5\n",
    "index_label=False, empty text": "x0,x1,note\n0,0.5,-1.25,\n1,1.571,2000.5,\n",
    "index_label=False, names": "x0,x1,note\nann,0.5,-1.25,\nbo,1.571,2000.5,\n",
    "an index and spaces": " x0 x1\n0 0.5 -1.25\n1 1.571 2000.5\n",
    "an id and last delimiters": "id,x0,x1\n0,0.5,-1.25,\n1,1.571,2000.5,\n",
    "aligned": "id x0 x1 n\n1  0.5 -1.25 0\n2  1.571 2000.5 1\n",
    "last spaces": "x0 x1 n \n0.5 -1.25 0 \n1.571 2000.5 1 \n",
    "savetxt with a footer": '# x0 x1\n0.5 -1.25\n1.571 2000.5\n# 3 4\n# \n# "x0, in rad\n',
    "savetxt, joined": "# x0,x1\n0.5,-1.25\n# a, b\n# x0,x1\n1.571,2000.5\n# a, b\n",
    "a comment above the header": "# x0 and x1 are angles\nx0 x1\n0.5 -1.25\n1.571 2000.5\n",
    "a comment among the rows": "x0,x1\n0.5,-1.25\n# second day\n1.571,2000.5\n",
    "MATLAB's comments": "% run 3\n% x1 x0\n-1.25 0.5\n2000.5 1.571\n%end\n",
    "MATLAB's comments and commas": "%x1,x0\n-1.25,0.5\n2000.5,1.571\n% end\n",
    "MATLAB's save -ascii": "   5.0000000e-01  -1.2500000e+00\n   1.5710000e+00   2.0005000e+03\n",
    "labels like comments": "#,x0,x1\n#1,0.5,-1.25\n#2,1.571,2000.5\n",
    "row names like comments": "x0,x1\n#1,0.5,-1.25\n# 2,1.571,2000.5\n",
    "colours": "id,x0,x1\n#FF0000,0.5,-1.25\n#00FF00,1.571,2000.5\n",
    "comments in capitals": "#TODO check\n0.5,-1.25\n1.571,2000.5\n#END\n",
    "comments in capitals, spaces": "#TODO check\n0.5 -1.25\n#\n1.571 2000.5\n#END\n",
    "a row made a comment": "x0,x1\n0.5,-1.25\n# 3,4\n1.571,2000.5\n",
    "a comment among labels": "n,x0,x1\na,0.5,-1.25\n# May 3, 2024\nb,1.571,2000.5\n",
    "a grade on the right": "x0,x1,n\n0.5,-1.25,Good\n1.571,2000.5,Average\n",
    "a film on the right": "x0,x1,n\n0.5,-1.25,Heat\n1.571,2000.5,Total Recall\n",
    "names like summaries": "n,x0,x1\nAnn,0.5,-1.25\nMax,1.571,2000.5\n",
    "labels like summaries": "film,x0,x1\nTotal Recall,0.5,-1.25\nMean Streets,1.571,2000.5\n",
    "no header, a footer": "#angles\n0.5 -1.25\n1.571 2000.5\n# x0 is in radians\n",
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
    "x0,x1\n1,2\n#0.5,1.5\n": "'#0.5' is not a number; if the row is a comment, delete it or start",
    "x0;x1\n1;2\n#¡DIV/0!;1,2\n": "row 3, column 1 (x0): '#¡DIV/0!' is not a number",
    "x0,x1\n1,2\n########,1.2\n": "row 3, column 1 (x0): '########' is not a number",
    "x0,n,x1\n1,a,2\n#Error,b,NA\n": "row 3, column 1 (x0): '#Error' is not a number",
    "#ЧИСЛО!,#ЧИСЛО!\n3,4\n": "row 1, column 1: '#ЧИСЛО!' is not a number",
    "id,x0,x1\n#1,,\n#2,3,4\n": "row 2, column 2 (x0): the cell is empty",
    "id,x0,x1\n#1,1,2\n#2,3\n#3,5,6\n": "row 3, column 3: the row has 2 cells",
    "id,x0,x1\n#1\n#2,3,4\n": "row 3 starts as a comment does, but has the cells of data",
    "n,x0,x1\na,1,2\nSum,1,2\nAverage,1,2\n": "row 3 is labelled as a total or a mean",
    ",x0,x1\n0,1,2\nmean,1,2\nstd,0,0\n": "row 3 is labelled as a total or a mean",
    ",x0,x1\n0,1,2\nAll,1,2\n": "row 3 is labelled as a total or a mean",
    "n,x0,x1\na,1,2\nA Total,1,2\nb,1,2\nB Total,1,2\n": "row 5 is labelled as a total",
    "x0,x1,n\n1,2,a\n1,2,Total\n": "row 3 is labelled as a total",
    "x0 x1 n\n0.5 1.5 2 \n": "row 2 may start with a row name, since a spare space",
    "x0,x1\n1,2\nTotal,2\n": "row 3 is labelled as a total",
    "x0,x1\n1,2\nx1,x0\n3,4\n": "row 3, column 1 (x0): 'x1' is not a number",
    "x0,x1\n1,2\n,\n3,4\n": "data, row 3 has no values, and later results would not line up",
    "x0,x1\n,\n3,4\n": "row 2 has no values",
    ",\n3,4\n": "row 1 has no values",
    "x0\tx1\n1\t2\n\n\t\n3\t4\n": "row 4 has no values",
    "x0 x1\n1 2\n \n3 4\n": "row 3 has no values",
    'x0,x1\n1,2\n"",""\n# a\n3,4\n': "row 3 has no values",
    "x0,x1\n1,2\n#N/A,#N/A\n": "row 3, column 1 (x0): '#N/A' is not a number",
    "n,x0,x1\na,1,2\n#b,3,4\n": "row 3 starts as a comment does, but has the cells of data",
    "n,x0,x1\n#1,1,2\n#2,,4\n": "row 3, column 2 (x0): the cell is empty",
    "# x0 x1\n1 2\n# x1 x0\n3 4\n": "row 3 is a comment, but may be the header of other columns",
    "# on x0 and x1\n1 2\n": "a comment that names a parameter is taken as the header",
    "n,x0,x1\na,1,2\nTOTAL:,1,2\nb,3,4\n": "row 3 is labelled as a total",
    "n,k,x0,x1\n1,a,1,2\n2,Mean of all,1,2\n,,,\n": "row 3 is labelled as a total or a mean",
    "x0,x1,a,b\n0,1,0.5,2,,\n": "row 2 has several cells more than the header",
    "x0,x1\n5,1,2\n3,3,4\n": "row 2 has one cell more than the header, which may be a row name",
    "n,x0,x1,k\n0,1,2,3,\n1,3,4,5,\n": "or an empty cell at its end; add a heading",
    "x0 x1 n\n1 0.5 2 \n2 0.5 2 \n": "row 2 may start with a row name, since a spare space",
    " x0 x1 a b\n0 0.5 2  1\n": "row 2 may start with a row name, since a spare space",
    '"x0","x1"\n"1","2","3"\n': "row 2 has one cell more than the header",
    '"x0" "x1"\n"1" NA 2\n"2" 3 4\n': "row 2, column 2 (x0): 'NA' is not a number",
    "x0,x1,n\n0,1,NA,\n1,3,4,\n": "row 2, column 3 (x1): 'NA' is not a number",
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
    '"1" 0.5\n"2" 1.5\n': "row 1 may start with a row name, since only its first cell has quotes",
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
    "x0,x1\n0.5,2,1\n": "row 2 has one cell more than the header",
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
        _, lines = self.table(*call, stdin=b"Values of x\nx\n2\n0,5\n\n")
        self.assert_lines(lines, pair_outputs([(2, 0), (0.5, 0)]))
        for named in b'"x"\n"1" 2\n"2" 0.5\n', b"x\n0,2.0\n1,0.5\n":
            self.assertEqual(self.table(*call, stdin=named)[1], lines)
        self.assert_refused(*call, stdin=b"x\n2\n\n0.5\n", saying="row 3 has no values")
        self.assert_refused(*call, stdin=b'x\n1\n""\n', saying="row 3, column 1 (x): the cell is")
        self.assert_refused(*call, stdin=b"0,5\n", saying="no header and 2 columns")

    def test_a_header_of_numbers(self):
        self.assert_pairs(",0,1\n0,0.5,2\n", [(2, 0.5)], "--columns", "1,0")
        joined = "0,1,label\n0.5,2,7\n" * 2
        self.assert_pairs(joined, [(0.5, 2)] * 2, "--columns", "0,1")
        self.assert_pairs("400,410\n0.5,2\n", [(2, 0.5)], "--columns", "410,400")
        self.assert_pairs("0,1\n0,0.5,2\n1,3,4\n", [(0.5, 2), (3, 4)], "--columns", "0,1")

    def test_rows_in_doubt_are_refused_and_each_way_out_works(self):
        def refuse(content, saying, *options):
            data = self.write("data", content)
            self.assert_refused("run", "pair.qasm", data, *options, saying=saying)

        by_name = "--columns", "0,1"
        refuse("0,1\n0.5,2\n", "row 1 may be data, or the header that pandas gives")
        self.assert_pairs("0,1\n0.5,2\n", [(0, 1), (0.5, 2)], "--header", "no")
        self.assert_pairs("0,1\n0.5,2\n", [(0.5, 2)], *by_name)
        self.assert_pairs("0,1\n", [(0, 1)])

        for first in "0,2", "1,0", "400,410":
            content = f"{first}\n0.5,2\n1e-3,3\n"
            refuse(content, "row 1 may be data, or the header that pandas gives")
            self.assert_pairs(content, [(0.5, 2), (1e-3, 3)], "--header", "yes", "--columns", first)
        self.assert_pairs("0,2\n0.5,2.5\n", [(0, 2), (0.5, 2.5)], "--header", "no")
        self.assert_pairs("0,0\n0.5,2.5\n", [(0, 0), (0.5, 2.5)])
        self.assert_pairs("0,2\n0.5,2\n1,2.5\n", [(0, 2), (0.5, 2), (1, 2.5)])

        refuse("1,0,0.5\n2,3,0.7\n", "row 1 may be the header or data", *by_name)
        self.assert_pairs("1,0,0.5\n2,3,0.7\n", [(3, 2)], *by_name, "--header", "yes")

        refuse("0,1\n0.5,2\n0,1\n", "row 3 repeats the header", *by_name)
        self.assert_pairs("0,1\n0.5,2\n0,1.0\n", [(0.5, 2), (0, 1)], *by_name)

        refuse("n,x0,x1\na,1,2\nTotal,1,2\n", "row 3 is labelled as a total")
        self.assert_pairs("n,x0,x1\na,1,2\nTotalEnergies,1,2\n", [(1, 2)] * 2)
        self.assert_pairs('n,x0,x1\na,1,2\n"#b",1,2\n', [(1, 2)] * 2)

        for a, b in (5, 3), (0.5, 1.5):
            rows = f"{a},1,2,\n{b},3,4,\n"
            refuse(f"x0,x1,n\n{rows}", "at the start of the header if it is a row name, or else at")
            self.assert_pairs(f"id,x0,x1,n\n{rows}", [(1, 2), (3, 4)])
            self.assert_pairs(f"x0,x1,n,spare\n{rows}", [(a, 1), (b, 3)])

    def test_a_summary_word_that_is_a_category(self):
        self.assert_pairs("n,x0,x1\nAverage,1,2\nGood,1,2\nAverage,1,2\n", [(1, 2)] * 3)

    def test_doubts_in_one_column(self):
        self.write("one.qasm", qasm("x", "ry(x) q[0]; cx q[0], q[1];"))
        call = "run", "one.qasm", "-", *Z0_Z1
        rows = b"\n0,1\n1,0\n2,2\n"
        self.assert_refused(*call, stdin=b"x" + rows, saying="a decimal comma, or a row name")
        self.assert_refused(*call, stdin=b"3\n0.1\n0.2\n", saying="row 1 may be data")
        self.assert_refused(*call, stdin=b"#N/A\n0.1\n", saying="'#N/A' is not a number")
        for content, values in [
            (b"x;" + rows, [0.1, 1, 2.2]),
            (b"id,x" + rows, [1, 0, 2]),
            (b"x\n0,1\n0,2\n", [0.1, 0.2]),
            (b"#angles\n#TODO check\n0.1\n%end\n", [0.1]),
        ]:
            _, lines = self.table(*call, stdin=content)
            self.assert_lines(lines, pair_outputs([(value, 0) for value in values]))

    def test_kept_text_must_be_utf8(self):
        data = self.write("data", f"x0,x1,n,k\n0,0,{'a' * 300}é,b\n".encode("cp1252"))
        call = "run", "pair.qasm", data, *Z0_Z1, "--keep"
        self.assert_refused(*call, "n", saying="is not UTF-8, as the output must be; DATA that")
        self.assert_lines(self.table(*call, "k")[1], [["b", 1, 1]])

    def test_row_names_move_kept_columns_too(self):
        data = self.write("data", '"x0" "x1" "n"\n"1" 0 0 "a b"\n')
        _, lines = self.table("run", "pair.qasm", data, "--keep", "n", *Z0_Z1)
        self.assert_lines(lines, [["a b", 1, 1]])

    def test_encodings(self):
        # The rows are many, so that characters straddle the reads.
        for encoding, note in ("UTF-16", "€😀"), ("WINDOWS-1252", "€é"), ("UTF-8", "€😀"):
            with self.subTest(encoding):
                text = "x0\tHöhe\tn\r\n" + f"0.5\t2\t{note}.\r\n" * 9000
                data = self.write("data", text.encode(encoding))
                call = "run", "pair.qasm", data, "--columns", "x0,Höhe", "--keep", "n", *Z0_Z1
                _, lines = self.table(*call, "--encoding", encoding)
                self.assert_lines(lines, [[f"{note}.", *pair_outputs([(0.5, 2)])[0]]] * 9000)

    def test_the_encoding_is_of_csv_data_alone(self):
        files = (
            self.write("x.csv", "x0\n1\n".encode("utf-16")),
            self.write("x.npy", npy_array([1], ())),
        )
        call = "run", "pair.qasm", *files, "--weights", self.write("w.csv", "x1\n2\n"), *Z0_Z1
        self.assert_lines(self.table(*call, "--encoding", "utf-16")[1], pair_outputs([(1, 2)] * 2))

    def test_wrong_encodings(self):
        call = "run", "pair.qasm", "-"
        self.assert_refused(*call, stdin=b"x0,H\xf6he\n1,2\n", saying="needs --encoding")
        call += ("--encoding",)
        self.assert_refused(*call, "UTF-8", stdin=b"x0,\xf6\n", saying="is not UTF-8 at byte 4")
        self.assert_refused(*call, "UTF-16LE", stdin=b"1\0,\0002", saying="UTF-16LE at byte 5")
        self.assert_refused(*call, "runes", stdin=b"1,2\n", status=2, saying="`iconv -l`")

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
