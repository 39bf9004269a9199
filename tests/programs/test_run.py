"""What `qshard run` and `qshard grad` compute, and the headings that they write."""

import json
import re
import shlex
from math import cos, sin

from support import BUILD, SOURCE
from tables import Z0_Z1, TableTest, cells, pair_outputs, qasm
from test_workloads import moons, z_on_each_wire

COUPLED = """OPENQASM 2.0;
include "qelib1.inc";
gate flip u { sx u; sx u; }
gate couple(t) u,v { flip u; h v; rzz(t) u,v; }
qreg a[1]; qreg b[1];
couple(0.6) a[0],b[0];
"""
# The bits are wire 2 and wire 0, in that order.
MEASURED = qasm("", "bit[2] c; x q[0]; h q[1]; c[0] = measure q[2]; c[1] = measure q[0];", wires=3)
DATA = b"x0,x1,id\n1,2,a\n0,0,b\n"
C0, S0, C1, S1 = cos(0.5), sin(0.5), cos(1), sin(1)
STATE = [C0 * C1, C0 * S1, S0 * S1, S0 * C1]  # of the first row


class Run(TableTest):
    def test_definitions_and_the_gates_that_qiskit_assumes(self):
        outputs = "--expval", "Z0", "--expval", "X1", "--expval", "Y1", "--expval", "Z0 X1"
        header, lines = self.table("run", self.write("coupled.qasm", COUPLED), *outputs)
        self.assertEqual(header, ["Z0", "X1", "Y1", "Z0 X1"])
        self.assert_lines(lines, [[-1, cos(0.6), -sin(0.6), -cos(0.6)]])

    def test_the_example_in_the_readme(self):
        readme = (SOURCE / "README.md").read_text()
        calls = re.findall(r"^ +build/qshard ((?:run|grad) .*?[^\\])$", readme, re.M | re.S)
        (self.folder / "examples").symlink_to(SOURCE / "examples")
        for call in calls:
            self.qshard(*shlex.split(call.replace("\\\n", "")))
        self.assertTrue((self.folder / "gradients.npy").is_file())

        _, *data = cells((SOURCE / "examples" / "moons.csv").read_text())
        weights = [0.1, -0.2, 0.05, 0.15, -0.1, 0.2, -0.05, 0.1]
        header, *lines = cells((self.folder / "out.csv").read_text())
        self.assertEqual(header, ["label", "Z0", "Z1"])
        expected = [
            [row[2], *z_on_each_wire(2, moons(2, map(float, row), iter(weights)))] for row in data
        ]
        self.assert_lines(lines, expected)

    def test_outputs_stand_in_the_order_given(self):
        p = [amplitude**2 for amplitude in STATE]
        for wires in ["--probs", "1,0"], ["--probs", "1", "0"], ["--probs=q1 q0"]:
            call = "run", "pair.qasm", *wires, "--expval", "Z0", "--probs", "0", "-"
            header, lines = self.table(*call, stdin=DATA)
            both = [f"P(q1 q0={bits})" for bits in ("00", "01", "10", "11")]
            self.assertEqual(header, [*both, "Z0", "P(q0=0)", "P(q0=1)"])
            self.assert_lines(lines[:1], [[p[0], p[2], p[1], p[3], C1, C0**2, S0**2]])

    def test_state(self):
        self.write("phase.qasm", qasm("", "h q[1]; s q[1];"))
        header, lines = self.table("run", "phase.qasm", "--state")
        self.assertEqual(header[:5], ["re(00)", "im(00)", "re(01)", "im(01)", "re(10)"])
        self.assert_lines(lines, [[0.5**0.5, 0, 0, 0.5**0.5, 0, 0, 0, 0]])

    def test_outcomes_are_listed_through_all_files(self):
        data = self.write("x.csv", DATA)
        header, lines = self.table("run", "pair.qasm", data, data, "--keep", "id")
        self.assertEqual(header, ["id", "row", "bits", "probability"])
        expected = []
        for row in 0, 2:
            expected += [["a", str(row), f"{i:02b}", value**2] for i, value in enumerate(STATE)]
            expected += [["b", str(row + 1), "00", 1]]
        self.assert_lines(lines, expected)

    def test_measurements_choose_the_bits(self):
        call = "run", self.write("measured.qasm", MEASURED)
        self.assert_lines(self.table(*call)[1], [["0", "01", 1]])
        self.assertEqual(self.table(*call, "--shots", "9")[1], [["0", "01", "9"]])
        header, lines = self.table(*call, "--probs")
        self.assertEqual(header[1], "P(q2 q0=01)")
        self.assert_lines(lines, [[0, 1, 0, 0]])

    def test_a_bit_from_mid_circuit_is_headed_by_its_number(self):
        body = "bit[2] c; x q[0]; c[0] = measure q[0]; h q[0]; c[1] = measure q[1];"
        header, lines = self.table("run", self.write("mid.qasm", qasm("", body)), "--probs")
        self.assertEqual(header[2], "P(b0 q1=10)")
        self.assert_lines(lines, [[0, 0, 1, 0]])

    def test_shots(self):
        call = "run", "pair.qasm", "-", "--shots", "4000"
        header, lines = self.table(*call, "--seed", "5", stdin=DATA)
        self.assertEqual(header, ["row", "bits", "count"])
        expected = [["0", f"{i:02b}", 4000 * value**2] for i, value in enumerate(STATE)]
        self.assert_lines(lines, [*expected, ["1", "00", "4000"]], delta=130)  # four deviations
        self.assertEqual(sum(int(line[2]) for line in lines), 8000)
        self.assertNotEqual(self.table(*call, "--seed", "6", stdin=DATA)[1], lines)

    def test_shots_of_many_bits(self):
        self.write("wide.qasm", qasm("", "h q[0]; h q[11];", wires=12))
        _, lines = self.table("run", "wide.qasm", "--shots", "200", "--seed", "0")
        self.assertEqual(
            [line[1] for line in lines], [f"{a}{0:010}{b}" for a in "01" for b in "01"]
        )
        self.assertEqual(sum(int(line[2]) for line in lines), 200)

    def test_seeded_shots_do_not_depend_on_files_or_devices(self):
        shots = "--shots", "100", "--seed", "5"
        _, whole = self.table("run", "pair.qasm", "-", *shots, stdin=b"1,2\n" * 4)
        half = self.write("half.csv", "1,2\n" * 2)
        _, parts = self.table("run", "pair.qasm", half, half, *shots, "--devices", "cpu,cpu")
        self.assertEqual(parts, whole)
        counts = [[line[1:] for line in whole if line[0] == row] for row in "02"]
        self.assertNotEqual(*counts)

    def test_seeded_shots_do_not_depend_on_blocks(self):
        shots = "--shots", "20000", "--seed", "5"  # a block has 26 rows of these
        _, whole = self.table("run", "pair.qasm", "-", *shots, stdin=b"1,2\n" * 60)
        _, parts = self.table("run", "pair.qasm", *[self.write("x.csv", "1,2\n" * 20)] * 3, *shots)
        self.assertEqual(parts, whole)
        counts = {tuple(line[2] for line in whole if line[0] == str(row)) for row in range(60)}
        self.assertEqual(len(counts), 60)

    def test_grad_on_every_device(self):
        self.write("g.qasm", qasm("w x0 v", "ry(w * x0) q[0]; ry(v) q[1]; cx q[0], q[1];"))
        call = "grad", "g.qasm", "-", "--weights", self.write("w.csv", "v,w\n0.7,3\n"), *Z0_Z1
        expected = []
        for x in 0.2, -0.4:
            c, s = cos(3 * x), sin(3 * x)
            expected += [[c, c * cos(0.7), -x * s, -3 * s, 0]]
            expected[-1] += [-x * s * cos(0.7), -3 * s * cos(0.7), -c * sin(0.7)]
        for device in self.devices():
            for precision, delta in [("f32", 2e-5), ("f64", 1e-12)][: 1 + device["float64"]]:
                options = "--devices", device["name"], "--precision", precision
                header, lines = self.table(*call, *options, stdin=b"x0\n0.2\n-0.4\n")
                derivatives = [f"d({z})/d({p})" for z in ("Z0", "Z1") for p in ("w", "x0", "v")]
                self.assertEqual(header, ["Z0", "Z1", *derivatives])
                self.assert_lines(lines, expected, delta)

    def test_grad_of_weights_alone(self):
        call = "grad", "pair.qasm", "--weights", "-", "--probs", "0"
        header, lines = self.table(*call, stdin=b"1,2\n")
        self.assertEqual(header[2:5], ["d(P(q0=0))/d(x0)", "d(P(q0=0))/d(x1)", "d(P(q0=1))/d(x0)"])
        self.assert_lines(lines, [[C0**2, S0**2, -S1 / 2, 0, S1 / 2, 0]])

    def test_no_rows_give_a_header(self):
        self.assertEqual(self.table("run", "pair.qasm", "-", *Z0_Z1, stdin=b"x0,x1\n")[1], [])

    def test_rows_keep_their_order_over_many_blocks(self):
        rows = [(i * 1e-4, 1 - i * 1e-4) for i in range(30_000)]
        self.write("x.csv", "x0,x1,n\n" + "".join(f"{a},{b},{'n' * 1000}\n" for a, b in rows))
        _, lines = self.table("run", "pair.qasm", "x.csv", "--keep", "n", *Z0_Z1)
        self.assert_lines([line[1:] for line in lines], pair_outputs(rows))

    def test_a_row_that_the_circuit_cannot_take(self):
        self.write("log.qasm", qasm("x", "ry(log(x)) q[0]; ry(sqrt(x - 1)) q[1];"))
        self.write("x.csv", "Title\nx\n2\n# note\n-1\n")
        self.assert_refused("run", "log.qasm", "x.csv", saying="x.csv, row 5: column 0 of outputs")
        self.assert_refused("run", "log.qasm", "x.csv", "--shots", "1", saying="row 5: it has no")
        self.write("x.csv", "x\n2\n1\n")
        self.assert_refused("grad", "log.qasm", "x.csv", *Z0_Z1, saying="x.csv, row 3: column")

    def test_what_the_library_refuses(self):
        plain = self.write("plain.qasm", COUPLED)
        self.assert_refused("run", plain, "--expval", "ZZ", saying="names no wire")
        self.assert_refused("run", plain, "--probs", "2", saying="wire 2")
        self.assert_refused("run", plain, "--devices", "abacus", saying="abacus")
        self.assert_refused("run", plain, "--max-memory", "1", saying="bytes")
        self.assert_refused("grad", plain, *Z0_Z1, saying="no `input` parameter")
        self.assert_refused(
            "run", self.write("bad.qasm", qasm("", "hop q;")), saying="bad.qasm:4:1"
        )
        self.assert_refused("run", "absent.qasm", saying="cannot read absent.qasm")

    def test_a_device_that_gives_up_is_named_once(self):
        data = self.write("x.csv", DATA)
        call = "run", "pair.qasm", data, data, *Z0_Z1
        done = self.qshard(*call, program=BUILD.qshard_spied, env={"SPY_FAIL_AFTER": "0"})
        self.assertRegex(done.stderr, r"^qshard: abacus:0 gave up.*a bead is stuck\n$")
        self.assert_lines(cells(done.stdout)[1:], pair_outputs([(1, 2), (0, 0)] * 2))

    def test_a_few_qubits_of_a_large_device(self):
        gates = "ry(x) q[78]; cx q[78], q[3]; x q[155]; cx q[155], q[100];"
        measured = "bit[2] c; c[0] = measure q[100]; c[1] = measure q[3];"
        self.write("bare.qasm", qasm("x", gates, 156))
        self.write("measured.qasm", qasm("x", gates + measured, 156))
        data, low, high = self.write("x.csv", "1\n"), cos(0.5) ** 2, sin(0.5) ** 2

        header, lines = self.table("run", "bare.qasm", data, "--probs", "155,78", "--expval", "Z3")
        self.assertEqual(header[3:], ["P(q155 q78=11)", "Z3"])
        self.assert_lines(lines, [[0, 0, low, high, cos(1)]])
        _, lines = self.table("grad", "bare.qasm", data, "--expval", "Z78 Z155")
        self.assert_lines(lines, [[-cos(1), sin(1)]])
        _, lines = self.table("run", "measured.qasm", data)
        self.assert_lines(lines, [["0", "10", low], ["0", "11", high]])
        self.assertEqual(self.table("run", "measured.qasm", data, "--probs")[0][0], "P(q100 q3=00)")
        for output in [], ["--state"], ["--shots", "5"]:
            self.assert_refused("run", "bare.qasm", data, *output, saying="156")

        for call in "measured.qasm", "bare.qasm --expval Z78":
            done = self.qshard("bench", *call.split(), "--rows", "2", "--json")
            self.assertGreater(json.loads(done.stdout)["results"][0]["rows_per_second"], 0)
        self.assert_refused("bench", "bare.qasm", saying="say what to time with --expval")

    def test_bench_of_a_file(self):
        self.write("plain.qasm", COUPLED)
        calls = {"pair.qasm": 8192, "pair.qasm --inputs x1 --rows 3": 3, "plain.qasm": 1}
        env = self.without_gpus()
        for call, rows in calls.items():
            done = self.qshard("bench", *call.split(), "--json", env=env)
            report = json.loads(done.stdout)
            self.assertEqual((report["workload"], report["rows"]), (call.split()[0], rows))
            self.assertGreater(report["results"][0]["rows_per_second"], 0)
            self.assertIsNone(report["results"][0]["ceiling_share"])
