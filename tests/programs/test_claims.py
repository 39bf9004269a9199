"""The programs in bench/ run, and their ratios follow from their figures."""

import re
from pathlib import Path

from support import BUILD, ProgramTest


class Claims(ProgramTest):
    def measure(self, arguments, env=None):
        """Gives the output, and the rows per second of each line that has them."""
        output = self.call(BUILD.splitter, *arguments.split(), env=env).stdout
        return output, list(map(float, re.findall(r"(\S+) rows/s", output)))

    def assert_figure(self, pattern, output, expected, rounding):
        (figure,) = re.findall(pattern, output)
        self.assertAlmostEqual(float(figure), expected, delta=rounding + 0.002 * expected)

    def test_twin(self):
        output, (one, two) = self.measure("twin moons --rows 64")
        self.assert_figure(r"(\S+) times as fast", output, two / one, 0.005)

    def test_pair(self):
        output, (a, b, both) = self.measure("pair moons --rows 64 --devices cpu,cpu")
        self.assert_figure(r"slower is (\S+) as fast", output, min(a, b) / max(a, b), 0.005)
        self.assert_figure(r"(\S+)% of the sum", output, 100 * both / (a + b), 0.05)

    def test_feed(self):
        output, (resident, host) = self.measure("feed moons --rows 64 --devices cpu")
        self.assert_figure(r"(\S+)% of the resident", output, 100 * host / resident, 0.05)

    def test_scale(self):
        output, (few, many) = self.measure("scale moons --rows 64 --devices cpu")
        self.assert_figure(r"(\S+) times as long", output, 10 * few / many, 0.005)
        self.assertRegex(output, r"beyond the arrays: \d+ KiB, then \d+ KiB")

    def test_auto(self):
        output, _ = self.measure("auto moons --rows 16", self.without_gpus())
        lines = re.findall(r"^ +(\d+) .* (yes|NO) +cpu \| cpu \S+$", output, re.M)
        self.assertEqual([rows for rows, _ in lines], ["1", "4", "16"])
        self.assertIn(f"at {sum(verdict == 'yes' for _, verdict in lines)} of 3 sizes", output)

    def test_small_gives_its_arrays(self):
        report = self.call_json(BUILD.splitter, "small", "--devices=cpu")
        sizes = {key: len(value) for key, value in report.items() if isinstance(value, list)}
        self.assertEqual(
            sizes,
            {"inputs": 400, "weights": 8, "cotangents": 400, "outputs": 400, "weight_grads": 8},
        )

    def test_qasm(self):
        program = Path(BUILD.costs).with_name("qasm")
        lines = self.call(program, "30").stdout.splitlines()[1:]
        self.assertEqual(len(lines), 9)
        for line in lines:
            few, many = map(float, re.findall(r"(\S+) s ", line))
            self.assert_figure(r"ratio +(\S+)", line, many / few, 0.005)
        self.assert_fails(program, "fly", status=2, saying="Usage")

    def test_costs(self):
        names = [
            f"{kind}-10" for kind in ["amplitudes", "probs", "state", "terms", "unitary4", "shots"]
        ]
        lines = self.call(BUILD.costs, *names, "--rows=2").stdout.splitlines()
        self.assertEqual([line.split()[0] for line in lines], names)
        for line in lines:
            base, this = map(float, re.findall(r"(?:base|this) (\S+)", line))
            self.assert_figure(r"ratio +(\S+)", line, this / base, 0.005)
        self.assert_fails(BUILD.costs, "fly", status=2, saying="unknown comparison")

    def test_tables(self):
        output = self.call(BUILD.tables, "100", env={"TMPDIR": self.folder}).stdout
        _, npy, library, copy = map(float, re.findall(r"(\S+) s(?:,| and|;)", output))
        (ratio,) = re.findall(r"(\S+) times their sum", output)
        self.assertAlmostEqual(float(ratio) * (library + copy) / npy, 1, delta=0.02)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_wrong_calls(self):
        calls = {"": "no claim", "fly": "unknown claim", "pair": "two devices", "feed": "a device"}
        for arguments, saying in calls.items():
            with self.subTest(arguments):
                self.assert_fails(BUILD.splitter, *arguments.split(), status=2, saying=saying)
