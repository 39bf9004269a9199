"""The installed qshard.pc. This stands apart because not every machine has pkg-config."""

import shlex

from support import BUILD, CONSUMER, ProgramTest


class PkgConfig(ProgramTest):
    def test_an_outside_program_builds(self):
        libdir = self.install() / BUILD.libdir
        env = {"PKG_CONFIG_PATH": libdir / "pkgconfig"}
        version = self.call(BUILD.pkg_config, "--modversion", "qshard", env=env).stdout
        self.assertEqual(version.strip(), BUILD.version)

        flags = self.call(BUILD.pkg_config, "--cflags", "--libs", "qshard", env=env).stdout
        flags = shlex.split(f"-std=c11 -Wall -Wpedantic -Werror {BUILD.consumer_flags} {flags}")
        program = self.folder / "consumer"
        self.call(BUILD.cc, CONSUMER / "main.c", "-o", program, *flags)
        self.assertEqual(self.call(program, env={"LD_LIBRARY_PATH": libdir}).stdout, "0.500000\n")
