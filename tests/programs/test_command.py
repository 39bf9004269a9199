"""What every `qshard` command shares: help, version, wrong calls and failed writes."""

import re

from support import BUILD, SOURCE, ProgramTest

WRONG_CALLS = {
    (): "no command",
    ("frobnicate",): "unknown command 'frobnicate'",
    ("--frobnicate",): "unknown option '--frobnicate'",
    ("bench", "--dev", "cpu"): "unknown option '--dev'; write --devices in full",
    ("bench", "--dev=cpu"): "unknown option '--dev'; write --devices in full",
    ("bench", "moons", "--js"): "unknown option '--js'; write --json in full",
    ("bench", "--ro"): "unknown option '--ro'; write --rows in full",
    ("bench", "--js=yes"): "unknown option '--js'; write --json in full",
    ("bench", "-x"): "unknown option '-x'",
    ("bench", "--json=yes"): "--json takes no value",
    ("bench", "--rows"): "--rows needs a value",
    ("bench", "--rows", "0"): "--rows is '0'; it takes a whole number from 1",
    ("bench", "--rows", "-1"): "--rows is '-1'",
    ("bench", "--rows", "1e3"): "--rows is '1e3'",
    ("bench", "--rows", ""): "--rows is ''",
    ("bench", "--rows", "9" * 30): "--rows is '9999",
    ("bench", "--max-workers", "0"): "--max-workers is '0'",
    ("bench", "--max-workers", str(2**32)): "--max-workers is '4294967296'",
    ("bench", "--max-memory", "0"): "--max-memory is '0'; it takes a whole number from 1",
    ("bench", "--max-memory", ""): "--max-memory is ''",
    ("bench", "--max-memory", "-1"): "--max-memory is '-1'",
    ("bench", "--max-memory", "G"): "--max-memory is 'G'",
    ("bench", "--max-memory", "1.5G"): "--max-memory is '1.5G'; it takes a whole number",
    ("bench", "--max-memory", "2Q"): "--max-memory is '2Q'",
    ("bench", "--max-memory", "2GiBs"): "--max-memory is '2GiBs'",
    ("bench", "--max-memory", str(2**64)): f"it takes at most {2**64 - 1} bytes",
    ("bench", "--max-memory", f"{2**24}T"): f"it takes at most {2**64 - 1} bytes",
    ("bench", "--precision", "f16"): "--precision is 'f16'; it takes f32 or f64",
    ("bench", "moons", "extra"): "unexpected argument 'extra'",
    ("bench", "suns"): "unknown workload 'suns'; there are moons, layers-N, reupload-N,",
    ("bench", "moons-2"): "unknown workload 'moons-2'",
    ("bench", "layers-"): "unknown workload 'layers-'",
    ("bench", "layers-1"): "N from 2 to",
    ("bench", "reupload-99"): "N from 2 to",
    ("bench", "moons", "--inputs", "x"): "--inputs is for a circuit in a file",
    ("run",): "'run' needs the file of a circuit",
    ("run", "c.qasm", "--json"): "'run' does not take --json",
    ("run", "c.qasm", "-o"): "-o needs a value",
    ("run", "c.qasm", "-o", ""): "-o needs the name of a file",
    ("run", "c.qasm", "--weights", "a", "--weights", "b"): "--weights is given twice",
    ("run", "c.qasm", "--state", "--expval", "Z0"): "--state goes with no other output",
    ("run", "c.qasm", "--shots", "5", "--probs"): "--shots goes with no other output",
    ("run", "c.qasm", "--shots", "0"): "--shots is '0'",
    ("run", "c.qasm", "--shots", str(2**30 + 1)): f"from 1 to {2**30}",
    ("run", "c.qasm", "--seed", "5"): "--seed is for --shots",
    ("run", "c.qasm", "--shots", "5", "--seed", "-1"): "--seed is '-1'",
    ("run", "c.qasm", "--probs=a"): "--probs is 'a'",
    ("run", "c.qasm", "--probs", f"0,{2**32}"): f"--probs is '0,{2**32}'",
    ("run", "c.qasm", "--header", "1"): "--header is '1'; it takes yes or no",
    ("run", "c.qasm", "--keep", "id"): "--keep needs a data file",
    ("run", "c.qasm", "d.csv", "--keep", "a,,b"): "has an empty name",
    ("run", "c.qasm", "d.csv", "--keep", "id", "-o", "y.npy"): "--keep copies text",
    ("run", "c.qasm", "-", "--weights", "-"): "standard input can be read only once",
    ("grad", "c.qasm"): "'grad' needs an output",
    ("grad", "c.qasm", "--shots", "5"): "'grad' does not take --shots",
    ("devices", "cpu"): "unexpected argument 'cpu'",
    ("devices", "--rows", "5"): "'devices' does not take --rows",
}


class Command(ProgramTest):
    def test_version(self):
        self.assertEqual(self.call(BUILD.qshard, "--version").stdout, f"qshard {BUILD.version}\n")

    def test_help_is_the_same_wherever_it_is_asked_for(self):
        text = self.call(BUILD.qshard, "--help").stdout
        self.assertTrue(text.startswith("Usage: qshard"))
        self.assertEqual(self.call(BUILD.qshard, "-h").stdout, text)
        self.assertEqual(self.call(BUILD.qshard, "bench", "--help").stdout, text)

    def test_examples_in_the_help_are_right_calls(self):
        examples = re.findall(r"^  qshard (.*)$", self.call(BUILD.qshard, "--help").stdout, re.M)
        self.assertTrue(examples)
        for example in examples:
            small = ["--devices", "cpu", "--rows", "1"] if example.startswith("bench") else []
            with self.subTest(example):
                done = self.call(BUILD.qshard, *example.split(), *small, cwd=SOURCE / "examples")
                self.assertTrue(done.stdout)

    def test_the_help_and_the_manuals_have_every_option(self):
        options = re.findall(
            r'{"([a-z-]+)", \w+_argument', (SOURCE / "src/cli/arguments.c").read_text()
        )
        self.assertIn("weights", options)
        texts = {name: (SOURCE / "docs" / name).read_text() for name in ("qshard.1", "command.md")}
        texts["--help"] = self.call(BUILD.qshard, "--help").stdout
        for name, text in texts.items():
            with self.subTest(name):
                plain = text.replace("\\-", "-")
                self.assertEqual([option for option in options if f"--{option}" not in plain], [])
                self.assertIn("the reverse of Qiskit's order", plain)

    def test_wrong_calls(self):
        for arguments, message in WRONG_CALLS.items():
            saying = rf"^qshard: .*{re.escape(message)}.*\nTry 'qshard --help'\.\n$"
            with self.subTest(arguments):
                self.assert_fails(BUILD.qshard, *arguments, status=2, saying=saying)

    def test_failed_write_is_a_failure(self):
        for arguments in ("--help", "--version", "devices", "bench moons --rows 1 --devices cpu"):
            with self.subTest(arguments):
                self.assert_fails_on_full_disk(BUILD.qshard, *arguments.split())
