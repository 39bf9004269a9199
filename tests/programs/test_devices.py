"""`qshard devices`."""

from support import BUILD, ProgramTest


class Devices(ProgramTest):
    def test_json_describes_each_device(self):
        devices = self.devices()
        self.assertEqual(devices[0]["name"], "cpu")
        self.assertIs(devices[0]["in_all"], True)
        self.assertIs(devices[0]["float64"], True)
        for device in devices:
            self.assertEqual(
                list(device), ["name", "backend", "description", "memory", "float64", "in_all"]
            )
            self.assertEqual(device["name"].partition(":")[0], device["backend"])
            self.assertTrue(device["description"])
            self.assertGreater(device["memory"], 0)

    def test_each_backend_has_devices_or_a_reason(self):
        found = self.call_json(BUILD.qshard, "devices")
        present = {device["backend"] for device in found["devices"]}
        missing = [absence["backend"] for absence in found["missing"]]
        self.assertCountEqual([*present, *missing], ["cpu", "cuda", "opencl"])

    def test_table_has_a_line_for_each_device(self):
        header, *lines = self.call(BUILD.qshard, "devices").stdout.split("\n\n")[0].splitlines()
        self.assertRegex(header, "^Device +Memory +Float64 +In all +Description$")
        devices = self.devices()
        self.assertEqual(len(lines), len(devices))
        for line, device in zip(lines, devices, strict=True):
            self.assertRegex(line, rf"^{device['name']} +\d+\.\d GiB  (yes|no) +(yes|no) ")
            self.assertTrue(line.endswith(device["description"]), line)

    def test_without_gpus_it_says_why(self):
        env = self.without_gpus()
        found = self.call_json(BUILD.qshard, "devices", env=env)
        self.assertEqual([device["name"] for device in found["devices"]], ["cpu"])
        self.assertEqual([absence["backend"] for absence in found["missing"]], ["cuda", "opencl"])
        table = self.call(BUILD.qshard, "devices", env=env).stdout
        for absence in found["missing"]:
            self.assertTrue(absence["reason"])
            self.assertIn(f"No {absence['backend']} device: {absence['reason']}\n", table)

    def test_json_holds_any_description(self):
        cases = {
            b'quote " backslash \\ slash /': 'quote " backslash \\ slash /',
            b"\n\t\r\x01\x1f\x7f": "\n\t\r\x01\x1f\x7f",
            "\xae \u2122 \U0001f319".encode(): "\xae \u2122 \U0001f319",
            b"Latin-1 \xae \xff.": "Latin-1 \ufffd \ufffd.",
            b"cut short \xe2\x84": "cut short \ufffd\ufffd",
            b"overlong \xc0\xa2": "overlong \ufffd\ufffd",
            b"surrogate \xed\xa0\x80": "surrogate " + 3 * "\ufffd",
            b"too high \xf4\x90\x80\x80": "too high " + 4 * "\ufffd",
        }
        env = self.without_gpus()
        for given, expected in cases.items():
            with self.subTest(given):
                env["SPY_DESCRIPTION"] = given
                found = self.call_json(BUILD.qshard_spied, "devices", env=env)
                self.assertEqual(found["devices"][0]["description"], expected)
