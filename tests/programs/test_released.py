"""Command lines that each release accepted. A release adds lines here, and changes none."""

import shlex

from support import BUILD, SOURCE, ProgramTest

TABLES = "moons.qasm moons.csv --weights moons_weights.csv --inputs x0,x1 --columns x0,x1"
DEVICES = "--devices cpu --max-workers 1 --max-memory 64M --precision f32"

# Each call comes with the start of what it prints.
CALLS = {
    "--help": "Usage:",
    "-h": "Usage:",
    "--version": "qshard ",
    "devices": "Device ",
    f"run {TABLES}": "row,bits,probability\n",
    f"run {TABLES} {DEVICES} --verbose --keep label --expval 'Z0 Z1'": "label,Z0 Z1\n",
    f"run {TABLES} --probs": "P(q0 q1=00),",
    f"run {TABLES} --probs 1,0": "P(q1 q0=00),",
    f"run {TABLES} --probs q1 q0 -o -": "P(q1 q0=00),",
    f"run {TABLES} --state": "re(00),im(00),",
    f"run {TABLES} --shots 2 --seed 5": "row,bits,count\n",
    f"grad {TABLES} {DEVICES} --verbose --keep label --expval Z0": "label,Z0,d(Z0)/d(x0),",
    f"grad {TABLES} --probs 1": "P(q1=0),",
    f"grad {TABLES} --state": "re(00),",
    f"bench moons.qasm --inputs x0,x1 --rows 2 {DEVICES} --verbose": "moons.qasm",
}


class Released(ProgramTest):
    def qshard(self, call):
        return self.call(BUILD.qshard, *shlex.split(call), cwd=SOURCE / "examples").stdout

    def test_calls(self):
        for call, start in CALLS.items():
            with self.subTest(call):
                self.assertEqual(self.qshard(call)[: len(start)], start)

    def test_keys_of_json(self):
        found = self.call_json(BUILD.qshard, "devices", env=self.without_gpus())
        report = self.call_json(BUILD.qshard, "bench", "moons", "--rows", "2", *DEVICES.split())
        for record, keys in [
            (found["devices"][0], "name backend description memory float64 in_all"),
            (found["missing"][0], "backend reason"),
            (report, "workload rows precision results"),
            (report["results"][0], "device description first_call_seconds rows_per_second"),
            (report["results"][0], "resident_rows_per_second ceiling_share ceiling_fma_per_second"),
        ]:
            self.assertLessEqual(set(keys.split()), set(record))

    def test_output_files(self):
        for number, call in enumerate(["run -o", "run --output", "grad -o", "grad --output"]):
            path = self.folder / f"{number}.npy"
            self.qshard(f"{call} {shlex.quote(str(path))} {TABLES} --expval Z0")
            self.assertEqual(path.read_bytes()[:6], b"\x93NUMPY")
