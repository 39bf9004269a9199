"""Where the results go, what a failure leaves behind, and what a terminal shows."""

import contextlib
import os
import pty
import resource
import signal
import subprocess
import time

from support import BUILD, environment
from tables import Z0_Z1, TableTest, cells, pair_outputs

CALL = "run", "pair.qasm", *Z0_Z1, "--devices", "cpu"
TIMEOUT = 300  # only a hang takes this long


class Destination(TableTest):
    def setUp(self):
        super().setUp()
        self.write("x.csv", "1,2\n" * 1000)
        self.out = self.folder / self.write("out.csv", "earlier")

    def start(self, *arguments, **options):
        command = BUILD.qshard, *CALL, *arguments
        process = subprocess.Popen(command, cwd=self.folder, env=environment({}), **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def assert_untouched(self):
        self.assertEqual(self.out.read_text(), "earlier")
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_a_file_is_replaced_through_its_link_and_keeps_its_permissions(self):
        self.out.chmod(0o640)
        with contextlib.suppress(OSError):  # unless run by root
            os.chown(self.out, 1, 1)
        before = self.out.stat()
        (self.folder / "link.csv").symlink_to("out.csv")
        self.assertEqual(self.qshard(*CALL, "x.csv", "-o", "link.csv").stdout, "")
        self.assert_lines(cells(self.out.read_text())[1:], pair_outputs([(1, 2)] * 1000))
        after = self.out.stat()
        self.assertEqual(after.st_mode & 0o777, 0o640)
        self.assertEqual((after.st_uid, after.st_gid), (before.st_uid, before.st_gid))
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_a_new_file_follows_the_umask(self):
        self.qshard(*CALL, "x.csv", "-o", "new.csv", umask=0o027)
        self.assertEqual((self.folder / "new.csv").stat().st_mode & 0o777, 0o640)

    def test_bad_data_leaves_the_earlier_file(self):
        self.qshard(*CALL, "x.csv", self.write("bad.csv", "1,two\n"), "-o", "out.csv", status=1)
        self.assert_untouched()

    def test_a_full_disk_leaves_the_earlier_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        saying = "cannot write to out.csv: File too large"
        self.assert_refused(*CALL, "x.csv", "-o", "out.csv", preexec_fn=limit, saying=saying)
        self.assert_untouched()
        self.assert_fails_on_full_disk(
            BUILD.qshard, "run", self.folder / "pair.qasm", self.folder / "x.csv"
        )

    def test_a_signal_leaves_the_earlier_file(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            # A shell's background jobs start with SIGINT ignored.
            def heed(number=number):
                signal.signal(number, signal.SIG_DFL)

            process = self.start(
                "x.csv", "-", "-o", "out.csv", stdin=subprocess.PIPE, preexec_fn=heed
            )
            deadline = time.monotonic() + TIMEOUT
            while not any(path.stat().st_size for path in self.folder.glob(".*")):
                self.assertIsNone(process.poll())
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.01)
            process.send_signal(number)
            self.assertEqual(process.wait(TIMEOUT), -number)
            self.assert_untouched()

    def test_a_failure_does_not_wait_for_more_input(self):
        process = self.start(
            "x.csv", "-", "-o", "/dev/full", stdin=subprocess.PIPE, stderr=subprocess.PIPE
        )
        self.assertEqual(process.wait(TIMEOUT), 1)
        self.assertRegex(process.stderr.read(), rb"^qshard: cannot write .*: No space.*\n$")

    def test_no_input_is_replaced(self):
        for name in "./x.csv", "pair.qasm":
            self.assert_refused(*CALL, "x.csv", "-o", name, status=2, saying="also to be read")
        with (self.folder / "x.csv").open("a") as out:
            self.assert_refused(*CALL, "x.csv", stdout=out, status=2, saying="also to be read")

    def test_places_that_cannot_be_written(self):
        self.assert_refused(*CALL, "x.csv", "-o", "absent/out.csv", saying="No such file")
        self.assert_refused(*CALL, "x.csv", "-o", ".", saying="Is a directory")
        (self.folder / "link.csv").symlink_to("absent.csv")
        self.assert_refused(*CALL, "x.csv", "-o", "link.csv", saying="a link to no file")
        (self.folder / "pipe.npy").symlink_to("/dev/stdout")
        self.assert_refused(*CALL, "x.csv", "-o", "pipe.npy", saying="not a plain file")

    def test_standard_output_by_name_is_appended_to(self):
        for name in "-", "/dev/stdout":
            with self.out.open("a") as out:
                self.qshard(*CALL, "x.csv", "-o", name, stdout=out)
        text = self.out.read_text()
        self.assertTrue(text.startswith("earlierZ0,Z1\n"))
        self.assertEqual(text.count("\n"), 2002)

    def on_terminal(self, *arguments, status=0):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        command = BUILD.qshard, *CALL, *arguments, "-o", "out.csv"
        env = environment({"TERM": "xterm"})
        done = subprocess.run(command, cwd=self.folder, env=env, stderr=terminal, check=False)
        os.close(terminal)
        self.assertEqual(done.returncode, status)
        shown = b""
        with contextlib.suppress(OSError):  # which marks the end
            while more := os.read(screen, 4096):
                shown += more
        return shown.decode()

    def test_a_terminal_gets_a_bar_that_is_rubbed_out(self):
        bar = r"\r\[[# ]{24}\] +\d+%  \d+ rows[^\r]*\x1b\[K"
        self.assertRegex(self.on_terminal("x.csv"), rf"^({bar})+\r\x1b\[K$")
        shown = self.on_terminal("x.csv", "--max-memory", "1", status=1)
        self.assertRegex(shown, rf"^{bar}\r\x1b\[Kqshard: .*\r\n$")
