"""--max-memory covers the command's blocks of rows as well as the simulator."""

import re
import sys
import unittest

from support import BUILD
from tables import TableTest, cells, qasm

# A child inherits its parent's peak memory, so a bare interpreter starts the command.
PEAK = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss * 1024)
sys.exit(status != 0)"""

MIB = 1 << 20


class Memory(TableTest):
    def write_case(self, wires, rows):
        self.write("wide.qasm", qasm("x", "ry(x) q[0]; cx q[0], q[1];", wires))
        self.write("x.csv", "x,n\n" + "".join(f"0.{i + 1},row {i}\n" for i in range(rows)))
        return "wide.qasm", "x.csv", "--max-workers", "1"

    def needed(self, *call):
        message = self.qshard(*call, "--max-memory", "1", status=1).stderr
        return int(
            re.match(r"qshard: the run needs (\d+) bytes, and --max-memory is 1;", message)[1]
        )

    def peak(self, *call):
        return int(
            self.qshard("-S", "-c", PEAK, BUILD.qshard, *call, program=sys.executable).stdout
        )

    def test_the_size_named_is_enough_and_changes_no_result(self):
        for words in [
            "run",
            "run --state",
            "run --probs --keep n",
            "run --shots 5000 --seed 1",
            "grad --expval Z0 --keep n",
            "grad --probs",
        ]:
            with self.subTest(words):
                command, *options = words.split()
                call = command, *self.write_case(8, 9), *options
                needed = self.needed(*call)
                self.assert_refused(*call, f"--max-memory={needed - 1}", saying=f"needs {needed} ")
                whole = cells(self.qshard(*call).stdout)
                for cap in needed, needed + 1, 3 * needed:
                    self.assertEqual(cells(self.qshard(*call, f"--max-memory={cap}").stdout), whole)

    @unittest.skipIf(BUILD.consumer_flags, "a sanitizer holds memory of its own")
    def test_the_process_stays_within_the_cap(self):
        idle = self.peak("run", *self.write_case(2, 1), "-o", "y.csv")
        for wires, command, options in [
            (19, "run", "--state -o y.npy"),
            (20, "run", "-o y.csv"),
            (20, "run", "--probs -o y.npy"),
            (2, "run", "--shots 1000000 -o y.csv"),
            (12, "run", "--shots 500000 -o y.npy"),
            (20, "grad", "--expval Z0 -o y.csv"),
            (18, "grad", "--probs 0,1 -o y.npy"),
        ]:
            with self.subTest(options):
                call = command, *self.write_case(wires, 4), *options.split()
                cap = self.needed(*call) + MIB
                self.assertLess(self.peak(*call, f"--max-memory={cap}") - idle, cap + 2 * MIB)
