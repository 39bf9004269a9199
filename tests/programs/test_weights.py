"""Weights in each form that common programs give to a vector."""

import math

from tables import TableTest, npy_array, qasm

W = [0.25, -0.75, 2]
SAME = {
    "savetxt": "2.5e-01\n-7.5e-01\n2.0e+00\n",
    "savetxt with comments": "# weights\n0.25\n-0.75\n2\n# loss 0.5\n",
    "in groups": "% layer 1\n0.25\n-0.75\n\n% layer 2\n2\n",
    "Series": ",0\n0,0.25\n1,-0.75\n2,2.0\n",
    "Series, no index": "0\n0.25\n-0.75\n2.0\n",
    "Series, no header": "0,0.25\n1,-0.75\n2,2.0\n",
    "Series with a name": ",theta\n0,0.25\n1,-0.75\n2,2.0\n",
    "Series with a named index": "k,0\n0,0.25\n1,-0.75\n2,2.0\n",
    "a row of a DataFrame": ",5\n0,0.25\n1,-0.75\n2,2.0\n",
    "DataFrame of names and values": ",name,value\n0,w2,2.0\n1,w0,0.25\n2,w1,-0.75\n",
    "write.table of names and values": '"n" "v"\n"1" "w2" 2\n"2" "w0" 0.25\n"3" "w1" -0.75\n',
    "Series by name": ",0\nw2,2.0\nloss,9.0\nw0,0.25\nw[1],-0.75\n",
    "Series by name, named index": "name,0\nw2,2.0\nw0,0.25\nw1,-0.75\n",
    "names, no header": "w1\t-0.75\nw0\t0.25\nw2\t2\n",
    "a heading": "My weights\r\n0.25\r\n-0.75\r\n2\r\n",
    "write.table": '"x"\n"1" 0.25\n"2" -0.75\n"3" 2\n',
    "write.csv": '"","x"\n"1",0.25\n"2",-0.75\n"3",2\n',
    "write.csv2 by name": '"";"x"\n"w2";2\n"w1";-0,75\n"w0";0,25\n',
    "write.table of a row": '"w0" "w1" "w2"\n"1" 0.25 -0.75 2\n',
    "a row of means": ",w0,w1,w2\nmean,0.25,-0.75,2.0\n",
    "decimal commas": "0,25\n-0,75\n2\n",
    "NPY column": npy_array(W, (3, 1)),
    "NPY of three axes": npy_array(W, (1, 3, 1), fortran=True),
}
REFUSED = {
    "0.25\n-0.75\n": "has 2 numbers, starting in row 1, but the circuit has 3 weights",
    "1\n0.25\n-0.75\n2.0\n": "4 numbers",
    "nan\n1\n2\n3\n": "row 1, column 1: 'nan' is not a number",
    "0,NA\n1,0.1\n2,0.2\n3,0.3\n": "row 1, column 2: 'NA' is not a number",
    "#N/A\n1\n2\n3\n": "row 1, column 1: '#N/A' is not a number",
    '"1" 0.1 0.2\n': "row 1 may start with a row name, since only its first cell has quotes",
    '""\n1\n2\n3\n': "row 1 has no values",
    "0\n0.1\n0.2\n": "row 1 may be a weight, or the heading that pandas gives to a Series",
    ",0\n2,0.3\n1,0.2\n0,0.1\n": "entry 1 has the index '2', and not 0",
    "1\n(2)\n3\n": "row 2, column 1: '(2)' is not a number",
    "1,w0\n2,w1\n3,w2\n": "or a name and then a number in each row",
    "0\n1\n2\n3\n": "4 numbers",
    "0.25\n-0.75\nnan\n2\n": "row 3, column 1: 'nan' is not a number",
    ",0\n0,0.25\n1,\n2,2.0\n": "row 3, column 2: the cell is empty",
    ",0\n0,0.25\n1,-0.75\n5,2.0\n": "entry 3 has the index '5', and not 2",
    "w0,0.25\nw1,-0.75\n": "has no entry named 'w2'; its names are 'w0', 'w1'",
    "w0,1\nw1,2\nw2,3\nw1,4\n": "entry 2 ('w1') and entry 4 ('w1') may each stand for 'w1'",
    "0,25\n1,75\n2,5\n": "row 1 may be a number with a decimal comma, or an index and a number",
    "w0\n1\n2\n3\n": "no column is named 'w1'",
    "1,2,3\n4,5,6\n": "has several rows of numbers",
    "0.5\n" * 2000: "has far more numbers than the circuit has parameters",
    npy_array(W * 2, (2, 3)): "6 numbers, but the circuit has 3 weights",
}


class Weights(TableTest):
    def call_for(self, count):
        """A call that takes weights from standard input, and gives -sin of each as an output."""
        names = [f"w{i}" for i in range(count)]
        body = "".join(f"rx({name}) q[{i}];" for i, name in enumerate(names))
        self.write("w.qasm", qasm(" ".join(names), body, count))
        return "run", "w.qasm", "--weights", "-", *(f"--expval=Y{i}" for i in range(count))

    def assert_weights(self, content, weights):
        content = content.encode() if isinstance(content, str) else content
        _, lines = self.table(*self.call_for(len(weights)), stdin=content)
        self.assert_lines(lines, [[-math.sin(w) for w in weights]])

    def test_forms_of_one_vector(self):
        for name, content in SAME.items():
            with self.subTest(name):
                self.assert_weights(content, W)

    def test_refusals(self):
        for content, saying in REFUSED.items():
            with self.subTest(content[:40]):
                data = content.encode() if isinstance(content, str) else content
                self.assert_refused(*self.call_for(3), stdin=data, saying=saying)

    def test_a_first_weight_of_zero(self):
        self.assert_weights("0.0\n0.5\n1.5\n", [0, 0.5, 1.5])
        self.assert_weights("0\n0.5\n1\n", [0, 0.5, 1])
        self.assert_weights("0\n0.0\n0.5\n", [0, 0.5])
        self.assert_weights("w1,0\nw0,0.5\n", [0.5, 0])
        self.assert_weights("0,0.5\n", [0, 0.5])

    def test_one_weight(self):
        for content in "0.5\n", "w0\n0.5\n", "w0,0.5\n", "0\n0.5\n", ",0\n0,0.5\n", "w\n0.5\n":
            with self.subTest(content):
                self.assert_weights(content, [0.5])

    def test_an_array_is_read_in_c_order_however_it_is_stored(self):
        places = [6 * i + 2 * j + k for k in range(2) for j in range(3) for i in range(2)]
        self.assert_weights(npy_array(places, (2, 3, 2), fortran=True), range(12))
        self.assert_weights(npy_array(range(12), (2, 3, 2)), range(12))

    def test_names_in_a_column_say_which_parameters_are_inputs(self):
        self.write("w.csv", ",0\nx1,2.0\n")
        self.assert_pairs("1\n3\n", [(1, 2), (3, 2)], "--weights", "w.csv")

    def test_the_heading_from_r_is_not_a_parameter(self):
        self.write("r.qasm", qasm("x a b", "ry(x) q[0]; ry(a - b) q[1];"))
        call = "run", "r.qasm", "-", "--weights", self.write("w.csv", '"x"\n"1" 3\n"2" 1\n')
        _, lines = self.table(*call, "--expval", "Z1", stdin=b"x\n1\n")
        self.assert_lines(lines, [[math.cos(2)]])
