"""examples/moons.c trains as PennyLane does, on every backend, and explains bad input."""

import re
from collections import Counter

from support import BUILD, SOURCE, ProgramTest

DATA = SOURCE / "examples" / "moons.csv"

# The mean loss of each epoch on PennyLane's default.qubit, in both precisions.
LOSSES = [0.559734, 0.450805, 0.372405, 0.361695, 0.359766, 0.358137]


class Moons(ProgramTest):
    def train(self, *arguments, env=None):
        """Gives the losses, and the rows of the last batch by device."""
        output = self.call(BUILD.moons, *arguments, env=env).stdout
        losses = re.findall(r"^epoch \d  loss (\S+)$", output, re.M)
        shards = re.findall(r"^(\S+) ran rows (\d+) to (\d+) of the last batch$", output, re.M)
        rows = Counter()
        for device, first, last in shards:
            self.assertEqual(int(first), rows.total())
            rows[device] += int(last) - int(first) + 1
        return list(map(float, losses)), rows

    def check(self, *arguments, runs_on, env=None):
        losses, rows = self.train(*arguments, env=env)
        for got, expected in zip(losses, LOSSES, strict=True):
            self.assertAlmostEqual(got, expected, delta=1e-4)
        self.assertCountEqual(list(rows), runs_on)
        self.assertEqual(sum(rows.values()), 200)

    def refuses(self, *arguments, saying, status=1, env=None):
        # On an error the example exits at once and leaves its memory to the system.
        env = {"LSAN_OPTIONS": "detect_leaks=0", **(env or {})}
        self.assert_fails(BUILD.moons, *arguments, status=status, saying=saying, env=env)

    def write(self, content):
        path = self.folder / "data.csv"
        path.write_bytes(content)
        return path

    def test_losses_on_each_backend_and_on_all(self):
        devices = self.devices()
        device_sets = {"all": [device for device in devices if device["in_all"]]}
        for device in devices:
            device_sets.setdefault(device["backend"], []).append(device)
        for choice, chosen in device_sets.items():
            for precision in "f32", "f64":
                with self.subTest(devices=choice, precision=precision):
                    if precision == "f64" and not all(device["float64"] for device in chosen):
                        self.skipTest("a device has no float64")
                    self.check(DATA, choice, precision, runs_on=[d["name"] for d in chosen])

    def test_the_default_keeps_so_short_a_run_on_the_cpu(self):
        self.check(DATA, runs_on=["cpu"])

    def test_fixed_shares(self):
        output = self.call(BUILD.moons, DATA, "cpu=3,cpu=1").stdout
        self.assertEqual(
            re.findall(r"^cpu ran rows (.*) of the last batch$", output, re.M),
            ["0 to 149", "150 to 199"],
        )

    def test_a_device_that_gave_up_is_named(self):
        done = self.call(BUILD.moons_spied, DATA, "cpu", env={"SPY_FAIL_AFTER": "0"})
        self.assertEqual(done.stderr, "moons: abacus:0 gave up: a bead is stuck\n")
        self.assertNotIn("abacus", done.stdout)

    def test_without_gpus_the_cpu_trains_and_the_others_are_refused(self):
        env = self.without_gpus()
        self.check(DATA, "all", runs_on=["cpu"], env=env)
        for backend in "cuda", "opencl":
            self.refuses(DATA, backend, saying=f"^moons: device {backend} is missing: .", env=env)

    def test_how_the_file_was_saved_does_not_matter(self):
        clean = DATA.read_bytes()
        variants = {
            "CRLF and a blank line": clean.replace(b"\n", b"\r\n") + b"\r\n",
            "no final newline": clean.rstrip(),
            "a byte-order mark": b"\xef\xbb\xbf" + clean,
        }
        for name, content in variants.items():
            with self.subTest(name):
                self.check(self.write(content), "cpu", runs_on=["cpu"])

    def test_a_short_last_batch_is_trained(self):
        header_and_rows = DATA.read_bytes().splitlines(keepends=True)[: 1 + 207]
        _, rows = self.train(self.write(b"".join(header_and_rows)), "cpu")
        self.assertEqual(rows, {"cpu": 7})

    def test_malformed_files(self):
        start = b"x0,x1,label\n0.5,0.5,1\n"
        cases = {
            b"": "data.csv has no rows",
            b"x0,x1,label\n": "data.csv has no rows",
            b"0.5,0.5,1\n": "data.csv:1: the header is '0.5,0.5,1'; it must be 'x0,x1,label'",
            start + b"1,2\n": "data.csv:3: '1,2' is not three finite numbers",
            start + b"1,2,3,4\n": "data.csv:3: '1,2,3,4' is not three",
            start + b"1,,3\n": "data.csv:3: '1,,3' is not three",
            start + b"1,two,3\n": "data.csv:3: '1,two,3' is not three",
            start + b"1,2,nan\n": "data.csv:3: '1,2,nan' is not three",
            start + b"1,2," + b"0" * 1000 + b"\n": "data.csv:3: the line is too long",
        }
        for content, message in cases.items():
            with self.subTest(message):
                self.refuses(self.write(content), saying=re.escape(message))

    def test_unreadable_files(self):
        absent = self.folder / "absent.csv"
        self.refuses(absent, saying="absent.csv: No such file")
        self.refuses(self.folder, saying="Is a directory")

    def test_wrong_calls(self):
        for arguments in [], [DATA, "cpu", "f16"], [DATA, "cpu", "f32", "extra"]:
            with self.subTest(arguments):
                self.refuses(*arguments, status=2, saying="^Usage: moons")

    def test_failed_write_is_a_failure(self):
        self.assert_fails_on_full_disk(BUILD.moons, DATA, "cpu")
