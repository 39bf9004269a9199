"""What every `qshard` command shares: help, version, wrong calls and failed writes."""

import re

from support import BUILD, ProgramTest

WRONG_CALLS = {
    (): "no command",
    ("frobnicate",): "unknown command 'frobnicate'",
    ("--frobnicate",): "unknown option '--frobnicate'",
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
    ("bench", "suns"): "unknown workload 'suns'; there are moons, layers-N, reupload-N and",
    ("bench", "moons-2"): "unknown workload 'moons-2'",
    ("bench", "layers-"): "unknown workload 'layers-'",
    ("bench", "layers-1"): "N from 2 to",
    ("bench", "reupload-99"): "N from 2 to",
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
                self.assertTrue(self.call(BUILD.qshard, *example.split(), *small).stdout)

    def test_wrong_calls(self):
        for arguments, message in WRONG_CALLS.items():
            saying = rf"^qshard: .*{re.escape(message)}.*\nTry 'qshard --help'\.\n$"
            with self.subTest(arguments):
                self.assert_fails(BUILD.qshard, *arguments, status=2, saying=saying)

    def test_failed_write_is_a_failure(self):
        for arguments in ("--help", "--version", "devices", "bench moons --rows 1 --devices cpu"):
            with self.subTest(arguments):
                self.assert_fails_on_full_disk(BUILD.qshard, *arguments.split())
