"""`qshard bench`: what it runs, what it prints, and when it refuses to."""

import re

from support import BUILD, ProgramTest

FIGURES = [
    "first_call_seconds",
    "rows_per_second",
    "resident_rows_per_second",
    "ceiling_fma_per_second",
    "ceiling_share",
]


class Bench(ProgramTest):
    def bench(self, arguments, env=None):
        return self.call_json(BUILD.qshard, "bench", *arguments.split(), env=env)

    def contenders(self, arguments, env=None):
        results = self.bench(f"moons --rows 8 {arguments}", env)["results"]
        return [result["device"] for result in results]

    def test_verbose_says_what_is_being_timed(self):
        call = "bench", "moons", "--rows=8", "--devices=cpu", "--verbose"
        self.assertEqual(self.call(BUILD.qshard, *call).stderr, "qshard: timing cpu\n")

    def test_each_device_alone_then_all_together(self):
        devices = self.devices()
        report = self.bench("reupload-3 --rows 37")
        *alone, together = results = report.pop("results")
        self.assertEqual(report, {"workload": "reupload-3", "rows": 37, "precision": "f32"})
        self.assertEqual(
            [(result["device"], result["description"]) for result in alone],
            [(device["name"], device["description"]) for device in devices],
        )
        members = [device["name"] for device in devices if device["in_all"]]
        self.assertEqual(together["device"], "all")
        self.assertEqual(together["description"], " + ".join(members))
        for result in results:
            self.assertEqual(list(result), ["device", "description", *FIGURES])
            for figure in FIGURES:
                self.assertGreater(result[figure], 0)

    def test_a_list_runs_alone_and_together(self):
        self.assertEqual(self.contenders("--devices cpu,cpu"), ["cpu", "cpu,cpu"])

    def test_a_list_is_read_as_the_library_reads_it(self):
        command = [BUILD.qshard, "bench", "moons", "--rows=8", "--devices= cpu:0 ,\tcpu"]
        alone, together = self.call_json(*command)["results"]
        self.assertEqual((alone["device"], together["description"]), ("cpu", "cpu + cpu"))

    def test_fixed_shares_run_alone_and_together(self):
        command = [BUILD.qshard, "bench", "moons", "--rows=8", "--devices=cpu=3, cpu:0=1"]
        alone, together = self.call_json(*command)["results"]
        self.assertEqual((alone["device"], together["device"]), ("cpu", "cpu=3, cpu:0=1"))
        self.assertEqual(together["description"], "cpu + cpu")

    def test_auto_follows_each_device_and_says_what_it_chose(self):
        *alone, last = self.bench("moons --rows 8 --devices auto")["results"]
        names = [device["name"] for device in self.devices()]
        self.assertEqual([result["device"] for result in alone], names)
        self.assertEqual(last["device"], "auto")
        for member in last["description"].split(" + "):
            self.assertIn(member.split()[0], names)
        for figure in FIGURES:
            self.assertGreater(last[figure], 0)

    def test_units_of_max_memory(self):
        sizes = {
            "12345": 12345,
            "7B": 7,
            "3K": 3 * 2**10,
            "3kB": 3000,
            "5m": 5 * 2**20,
            "5MB": 5 * 10**6,
            "5MiB": 5 * 2**20,
            "2GiB": 2**31,
            "2TB": 2 * 10**12,
            f"{2**24 - 1}T": 2**64 - 2**40,
        }
        for text, size in sizes.items():
            with self.subTest(text):
                # The unknown device ends the command as soon as the library has seen the options.
                command = [BUILD.qshard_spied, "bench", "--devices=abacus", "--max-memory", text]
                saying = f"^max_memory {size}\n"
                self.assert_fails(*command, status=1, saying=saying, env={"SPY_OPTIONS": "1"})

    def test_a_cap_that_is_too_small_fails_and_a_larger_one_works(self):
        command = [BUILD.qshard, "bench", "--rows=8", "--devices=cpu", "--max-memory=1K"]
        self.assert_fails(*command, status=1, saying=r"^qshard: .*\d+ bytes")
        self.assertEqual(self.contenders("--devices cpu --max-memory 1M"), ["cpu"])

    def test_a_device_that_gives_up_in_any_call_fails_the_bench(self):
        command = [BUILD.qshard_spied, "bench", "moons", "--rows=8", "--devices=cpu"]
        saying = "^qshard: abacus:0 gave up.*: a bead is stuck\n$"
        for calls in "0", "2":
            with self.subTest(calls):
                self.assert_fails(*command, status=1, saying=saying, env={"SPY_FAIL_AFTER": calls})

    def test_a_backend_stands_for_its_devices(self):
        others = [device for device in self.devices() if device["backend"] != "cpu"]
        if not others:
            self.skipTest("the CPU is the only device")
        backend = others[0]["backend"]
        names = [device["name"] for device in others if device["backend"] == backend]
        self.assertEqual(
            self.contenders(f"--devices {backend},cpu"), ["cpu", *names, f"{backend},cpu"]
        )

    def test_the_environment_chooses_unless_the_option_does(self):
        self.assertEqual(self.contenders("", {"QSHARD_DEVICES": "cpu"}), ["cpu"])
        self.assertEqual(self.contenders("--devices cpu", {"QSHARD_DEVICES": "cuda:99"}), ["cpu"])

    def test_defaults_on_a_machine_without_gpus(self):
        report = self.bench("", self.without_gpus())
        self.assertEqual([result["device"] for result in report.pop("results")], ["cpu", "all"])
        self.assertEqual(report, {"workload": "layers-8", "rows": 1024, "precision": "f32"})

    def test_share_of_the_ceiling_counts_fused_gates(self):
        costs = {"layers-4": 30 * 24 * 16, "reupload-3": 30 * 15 * 8, "moons": 30 * 8 * 4}
        for workload, cost in costs.items():
            with self.subTest(workload):
                (result,) = self.bench(f"{workload} --rows 8 --devices cpu")["results"]
                used = result["ceiling_share"] * result["ceiling_fma_per_second"]
                self.assertAlmostEqual(used / result["resident_rows_per_second"] / cost, 1, 4)

    def test_table(self):
        arguments = ["moons", "--rows=8", "--devices=cpu,cpu", "--precision=f64", "--max-workers=1"]
        done = self.call(BUILD.qshard, "bench", *arguments)
        title, _, header, alone, together = done.stdout.splitlines()
        self.assertEqual(title, "moons, 8 rows, f64: values and gradients agree")
        self.assertEqual(
            re.split("  +", header),
            ["Device", "First call", "Rows/s", "Resident rows/s", "Of peak", "Description"],
        )
        figures = r" +\d+\.\d ms( +\d\.\d\de[+-]\d\d){2} +\d+\.\d%  "
        self.assertRegex(alone, rf"^cpu{figures}\S")
        self.assertRegex(together, rf"^cpu,cpu{figures}cpu \+ cpu$")
        self.assertEqual(done.stderr, "")

    def test_a_missing_device_fails(self):
        env = self.without_gpus()
        for devices, name in (("cpu,cuda", "cuda"), ("opencl:0", "opencl"), ("abacus", "abacus")):
            with self.subTest(devices):
                command = [BUILD.qshard, "bench", "--devices", devices]
                self.assert_fails(*command, status=1, saying=f"(?i)^qshard: .*{name}", env=env)

    def test_too_many_rows_fail(self):
        command = [BUILD.qshard, "bench", "--devices=cpu", f"--rows={2**62}"]
        self.assert_fails(*command, status=1, saying=f"no memory for {2**62} rows of layers-8")


class Agreement(ProgramTest):
    COMMAND = (BUILD.qshard_spied, "bench", "reupload-2", "--rows=5", "--devices=cpu,cpu")

    def test_a_difference_is_named_and_nothing_is_printed(self):
        cases = [
            ("f32", "outputs", "0.001", r"outputs differ by 0\.001 at row 4, column 1"),
            ("f64", "outputs", "-1e-8", "outputs differ by 1e-08 at row 4, column 1"),
            ("f32", "outputs", "nan", "outputs differ by nan at row 4, column 1"),
            ("f32", "input_grads", "inf", "input gradients differ by inf at row 4, column 29"),
            ("f32", "weight_grads", "0.5", r"weight gradients differ by 0\.5 at row 0, column 29"),
        ]
        for precision, array, amount, message in cases:
            with self.subTest(message):
                self.assert_fails(
                    *self.COMMAND,
                    f"--precision={precision}",
                    status=1,
                    saying=f"{message}.*: cpu gives .*, cpu,cpu gives ",
                    env={"SPY_SPOIL": array, "SPY_AMOUNT": amount},
                )

    def test_rounding_is_not_a_difference(self):
        done = self.call(*self.COMMAND, env={"SPY_SPOIL": "outputs", "SPY_AMOUNT": "2e-5"})
        self.assertIn("values and gradients agree", done.stdout)
